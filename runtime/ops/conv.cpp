#include "runtime/core/options.h"
#include "runtime/halide/buffer.h"
#include "runtime/halide/kernels.h"
#include "runtime/ops/batch.h"
#include "runtime/ops/conv_shapes.h"
#include "runtime/ops/images.h"
#include "runtime/ops/repack.h"

namespace foveal {
namespace {

// A layer's weight and bias, either as the caller gave them or packed.
struct Parameters {
  ConvLayer layer;
  View weight;
  std::optional<View> bias;
};

Parameters read_parameters(Arguments& arguments, const foveal_tensor* weight,
                           const foveal_tensor* bias, const foveal_conv_options* options) {
  const View filters = arguments.input("weight", weight, {Type::kFloat32});
  Parameters parameters{{filters.shape, options}, filters, {}};
  if (bias != nullptr) {
    parameters.bias = arguments.input("bias", bias, {Type::kFloat32});
    require_shape("bias", parameters.bias->shape, {filters.shape[0]});
  }
  return parameters;
}

void pack_weights(Call& call, const Parameters& given, const View& packed) {
  const View grouped = given.weight.split(0, given.layer.options.groups).with_axis(0);
  const Held filters = arranged(call, grouped, Type::kFloat32, {1, 2, 3, 4, grouped.rank()});
  call.run(kernels::kPackWeights, Choice(Type::kFloat32).form("strided"),
           Buffer(call, filters.view.at(0, 0)), Buffer(call, packed));
}

// A tensor with the axes of x, as (n, z, y, x) with the channel axis where its layout has it.
View with_all_axes(View view, const ConvLayer& layer) {
  if (view.rank() == layer.spatial_axes() + 1) view = view.with_axis(0);
  while (view.rank() < kConvAxes + 2) view = view.with_axis(layer.channels_last() ? 1 : 2);
  return view;
}

// From the result of with_all_axes to the kernel's (n, g, c, z, y, x).
View in_groups(const View& view, const ConvLayer& layer) {
  const View channels_first = layer.channels_last() ? view.permuted({0, 4, 1, 2, 3}) : view;
  return channels_first.split(1, layer.options.groups);
}

void convolve(Call& call, const Parameters& packed, const ConvShapes& shapes, const View& given,
              const View& result) {
  const ConvLayer& layer = packed.layer;
  const Held source =
      arranged(call, with_all_axes(given, layer), Type::kFloat32, {1, 2, 3, 4, 5}, 4);
  const View input = in_groups(source.view, layer);
  const View output = in_groups(with_all_axes(result, layer), layer);
  const int64_t groups = layer.options.groups;
  const int64_t per_group = output.shape[2];
  // Without a bias the kernel ignores what it reads, so the weights stand in.
  const View bias = packed.bias
                        ? packed.bias->split(0, groups)
                        : View{packed.weight.data, Type::kFloat32, {groups, per_group}, {0, 0}};
  const bool planar = input.strides[5] == 1 && output.strides[5] == 1;
  const bool interleaved = input.strides[2] == 1 && output.strides[2] == 1;
  Choice choice = Choice(Type::kFloat32)
                      .form("planar_thin", planar && per_group < 4)
                      .form("planar", planar)
                      .form("interleaved", interleaved);
  const ConvAxis& z = shapes.axes[0];
  const ConvAxis& y = shapes.axes[1];
  const ConvAxis& x = shapes.axes[2];
  const int64_t cost = std::max(span_per_entry(input), span_per_entry(output));
  for_each_group(input.shape[0], cost, [&](int64_t first, int64_t count) {
    choice.shape({count,    groups,   input.shape[2], per_group,                                 //
                  x.output, y.output, z.output,       x.kernel,      y.kernel,      z.kernel,    //
                  x.stride, y.stride, z.stride,       x.dilation,    y.dilation,    z.dilation,  //
                  x.input,  y.input,  z.input,        x.padding + 1, y.padding + 1, z.padding + 1},
                 16);
    call.run(kernels::kConv, choice, Buffer(call, input.slice(0, first, count)),
             Buffer(call, packed.weight), Buffer(call, bias), packed.bias.has_value(),  //
             x.kernel, y.kernel, z.kernel, x.stride, y.stride, z.stride,                //
             x.dilation, y.dilation, z.dilation, x.padding, y.padding, z.padding,
             layer.options.padding_mode, layer.options.activation,
             Buffer(call, output.slice(0, first, count)));
  });
}

}  // namespace
}  // namespace foveal

using namespace foveal;

// Its memory belongs to a context of its own, so that it may outlive the one that made it.
struct foveal_conv_plan {
  Parameters packed;
  std::shared_ptr<foveal_context> owner;
  std::shared_ptr<void> memory;
};

foveal_status foveal_conv_options_init(foveal_conv_options* options, size_t size) {
  return guarded(__func__, [&] { write_defaults(options, size, default_conv_options()); });
}

foveal_status foveal_conv_query(const foveal_tensor* x, const foveal_tensor* weight,
                                const foveal_conv_options* options, foveal_spec* spec) {
  return guarded("foveal_conv", [&] {
    const ConvLayer layer(read_spec("weight", weight, {Type::kFloat32}).shape, options);
    write_spec(ConvShapes(layer, read_spec("x", x, kImageTypes).shape).output, spec);
  });
}

foveal_status foveal_conv(foveal_context* context, const foveal_tensor* x,
                          const foveal_tensor* weight, const foveal_tensor* bias,
                          const foveal_tensor* output, const foveal_conv_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call.location());
    const View input = arguments.input("x", x, kImageTypes);
    Parameters parameters = read_parameters(arguments, weight, bias, options);
    const ConvShapes shapes(parameters.layer, input.shape);
    const View result = arguments.output("output", output, shapes.output);
    if (result.size() == 0) return;

    const Held packed = make_tensor(call, parameters.layer.packed_weights());
    pack_weights(call, parameters, packed.view);
    parameters.weight = packed.view;
    Held indexable_bias;
    if (parameters.bias) {
      indexable_bias = arranged(call, *parameters.bias, Type::kFloat32, {0, 1});
      parameters.bias = indexable_bias.view.at(0, 0);
    }
    convolve(call, parameters, shapes, input, result);
  });
}

foveal_status foveal_conv_plan_create(foveal_context* context, const foveal_tensor* weight,
                                      const foveal_tensor* bias, const foveal_conv_options* options,
                                      foveal_conv_plan** plan) {
  return guarded(__func__, [&] {
    Call call(context);
    require(plan != nullptr, "plan is null");
    *plan = nullptr;
    Arguments arguments(call.location());
    const Parameters given = read_parameters(arguments, weight, bias, options);
    call.device().wait(call.stream());  // Refuses a capture before anything is queued in it.

    auto made =
        std::make_unique<foveal_conv_plan>(foveal_conv_plan{given, open_like(*context), {}});
    const Spec weights = given.layer.packed_weights();
    const int64_t channels = given.layer.weight[0];
    made->memory.reset(call.device().allocate((weights.shape.product() + channels) * sizeof(float)),
                       [owner = made->owner.get()](void* memory) { foveal_free(owner, memory); });
    made->packed.weight = View::dense(made->memory.get(), weights);
    pack_weights(call, given, made->packed.weight);
    if (given.bias) {
      float* after_weights = made->packed.weight.as<float>() + weights.shape.product();
      made->packed.bias = View::dense(after_weights, {Type::kFloat32, {channels}});
      copy_into(call, *given.bias, *made->packed.bias);
    }
    call.device().wait(call.stream());
    *plan = made.release();
  });
}

foveal_status foveal_conv_plan_destroy(foveal_conv_plan* plan) {
  delete plan;
  return FOVEAL_OK;
}

foveal_status foveal_conv_plan_query(const foveal_conv_plan* plan, const foveal_tensor* x,
                                     foveal_spec* spec) {
  return guarded("foveal_conv_plan_run", [&] {
    require(plan != nullptr, "plan is null");
    write_spec(ConvShapes(plan->packed.layer, read_spec("x", x, kImageTypes).shape).output, spec);
  });
}

foveal_status foveal_conv_plan_run(foveal_context* context, const foveal_conv_plan* plan,
                                   const foveal_tensor* x, const foveal_tensor* output) {
  return guarded(__func__, [&] {
    Call call(context);
    require(plan != nullptr, "plan is null");
    const foveal_device home = plan->owner->options.device;
    require(home.type == call.location().type && home.id == call.location().id,
            "plan was made on another device than the context's");
    Arguments arguments(call.location());
    const View input = arguments.input("x", x, kImageTypes);
    const ConvShapes shapes(plan->packed.layer, input.shape);
    const View result = arguments.output("output", output, shapes.output);
    if (result.size() > 0) convolve(call, plan->packed, shapes, input, result);
  });
}
