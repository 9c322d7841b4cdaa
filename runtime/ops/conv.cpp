#include "runtime/core/options.h"
#include "runtime/halide/buffer.h"
#include "runtime/halide/kernels.h"
#include "runtime/ops/batch.h"
#include "runtime/ops/images.h"
#include "runtime/ops/repack.h"

namespace foveal {
namespace {

constexpr int kSpatialAxes = 3;  // Kernels always have three; a call's missing ones have extent 1.
constexpr int64_t kWeightBlock = 16;  // As in generators/pack_weights.h.

foveal_conv_options default_options() {
  foveal_conv_options options{};
  for (int axis = 0; axis < kSpatialAxes; ++axis) options.stride[axis] = options.dilation[axis] = 1;
  options.groups = 1;
  return options;
}

struct Axis {
  int input = 1, kernel = 1, stride = 1, dilation = 1, padding = 0, output = 1;
};

Axis read_axis(const foveal_conv_options& options, int axis, int64_t input, int64_t kernel) {
  const int64_t stride = options.stride[axis];
  const int64_t dilation = options.dilation[axis];
  require_at_least("stride", stride, 1);
  require_at_least("dilation", dilation, 1);
  require(kernel > 0, "weight has a kernel of size 0 on spatial axis ", axis);
  require(input > 0, "x has size 0 on spatial axis ", axis);
  const int64_t reach = (kernel - 1) * dilation + 1;
  int64_t before = options.padding_before[axis];
  int64_t after = options.padding_after[axis];
  if (options.padding == FOVEAL_PADDING_SAME) {
    const int64_t total =
        std::max<int64_t>((divide_up(input, stride) - 1) * stride + reach - input, 0);
    before = total / 2;
    after = total - before;
  }
  require_at_least("padding", std::min(before, after), 0);
  require(options.padding_mode != FOVEAL_PAD_REFLECT || std::max(before, after) < input,
          "padding is ", std::max(before, after), " on spatial axis ", axis,
          ", but a reflection must be smaller than the axis, ", input);
  const int64_t padded = input + before + after;
  require_sides("x with its padding", {padded});
  require(padded >= reach, "the kernel reaches over ", reach, " elements on spatial axis ", axis,
          ", but x with its padding has only ", padded);
  const int64_t output = (padded - reach) / stride + 1;
  // Tiles reach past the output by some strides, so one that is never taken must not count.
  const int64_t used_stride = output > 1 ? stride : 1;
  require_range("stride", used_stride, 1, 1 << 20);
  return {static_cast<int>(input),       static_cast<int>(kernel),
          static_cast<int>(used_stride), static_cast<int>(kernel > 1 ? dilation : 1),
          static_cast<int>(before),      static_cast<int>(output)};
}

// The checked shapes of a call.
struct Request {
  foveal_conv_options options;
  std::array<Axis, kSpatialAxes> axes;  // z, y, x.
  int64_t batch, in_channels, out_channels;
  Spec output;

  bool channels_last() const { return options.layout == FOVEAL_CHANNELS_LAST; }
};

Request read_request(const Dims& x, const Dims& weight, const foveal_conv_options* given) {
  Request request{};
  const foveal_conv_options& options = request.options =
      read_struct("options", given, default_options());
  require_layout(options.layout);
  require_range("padding", options.padding, 0, int{FOVEAL_PADDING_SAME});
  require_range("padding_mode", options.padding_mode, 0, int{FOVEAL_PAD_REFLECT});
  require_range("activation", options.activation, 0, int{FOVEAL_ACTIVATION_RELU6});
  require_at_least("groups", options.groups, 1);

  const int spatial = weight.size() - 2;
  require(spatial >= 1 && spatial <= kSpatialAxes, "weight has shape ", weight,
          ", but must be [out, in / groups] and then one to three kernel axes");
  const int batch_axes = x.size() - spatial - 1;
  require(batch_axes == 0 || batch_axes == 1, "x has shape ", x, ", but a weight of shape ", weight,
          " needs ", spatial + 1, " axes, or ", spatial + 2, " with a batch");
  require_indexable("x", "image", x.part(batch_axes, x.size()));
  request.batch = x.part(0, batch_axes).product();
  request.in_channels = x[request.channels_last() ? x.size() - 1 : batch_axes];
  request.out_channels = weight[0];
  require(weight[0] > 0 && weight[1] > 0, "weight has shape ", weight,
          ", but must have input and output channels");
  require(weight[0] % options.groups == 0, "weight has ", weight[0],
          " output channels, which is not a multiple of groups, ", options.groups);
  const int64_t packed_channels =
      divide_up(weight[0] / options.groups, kWeightBlock) * kWeightBlock;
  require_indexable("weight", "packed copy",
                    Dims{options.groups, packed_channels} + weight.part(1, weight.size()));
  require(request.in_channels == weight[1] * options.groups, "x has ", request.in_channels,
          " channels, but a weight of shape ", weight, " with groups ", options.groups, " needs ",
          weight[1] * options.groups);

  Dims size;
  const int first_spatial = batch_axes + (request.channels_last() ? 0 : 1);
  for (int axis = 0; axis < spatial; ++axis) {
    Axis& slot = request.axes[kSpatialAxes - spatial + axis];
    slot = read_axis(options, axis, x[first_spatial + axis], weight[2 + axis]);
    size.push_back(slot.output);
  }
  const Dims image = request.channels_last() ? size + Dims{weight[0]} : Dims{weight[0]} + size;
  require_indexable("the output", "image", image);
  request.output = {Type::kFloat32, x.part(0, batch_axes) + image};
  return request;
}

// A tensor with the axes of x, as (n, z, y, x) with the channel axis where its layout has it.
View with_all_axes(View view, const Request& request, int spatial) {
  if (view.rank() == spatial + 1) view = view.with_axis(0);
  while (view.rank() < kSpatialAxes + 2) view = view.with_axis(request.channels_last() ? 1 : 2);
  return view;
}

// From the result of with_all_axes to the kernel's (n, g, c, z, y, x).
View in_groups(const View& view, const Request& request) {
  const View channels_first = request.channels_last() ? view.permuted({0, 4, 1, 2, 3}) : view;
  return channels_first.split(1, request.options.groups);
}

Held pack_weights(Call& call, const View& weight, int64_t groups) {
  const View grouped = weight.split(0, groups).with_axis(0);
  const Held filters = arranged(call, grouped, Type::kFloat32, {1, 2, 3, 4, grouped.rank()});
  const View source = filters.view.at(0, 0);
  const Dims& shape = source.shape;  // (g, out, in, tap)
  Held packed = make_tensor(
      call, {Type::kFloat32,
             {groups, divide_up(shape[1], kWeightBlock), shape[3], shape[2], kWeightBlock}});
  call.run(kernels::kPackWeights, Choice(Type::kFloat32).form("strided"), Buffer(call, source),
           Buffer(call, packed.view));
  return packed;
}

void convolve(Call& call, const Request& request, const View& input, const View& weights,
              const std::optional<View>& bias, const View& output) {
  const int64_t groups = request.options.groups;
  const int64_t per_group = request.out_channels / groups;
  // Without a bias the kernel ignores what it reads, so the weights stand in.
  const View biases = bias ? bias->split(0, groups)
                           : View{weights.data, Type::kFloat32, {groups, per_group}, {0, 0}};
  const bool planar = input.strides[5] == 1 && output.strides[5] == 1;
  const bool interleaved = input.strides[2] == 1 && output.strides[2] == 1;
  const Choice choice = Choice(Type::kFloat32)
                            .form("planar_thin", planar && per_group < 4)
                            .form("planar", planar)
                            .form("interleaved", interleaved);
  const auto& [z, y, x] = request.axes;
  const int64_t cost = std::max(span_per_entry(input), span_per_entry(output));
  for_each_group(request.batch, cost, [&, z = z, y = y, x = x](int64_t first, int64_t count) {
    call.run(kernels::kConv, choice, Buffer(call, input.slice(0, first, count)),
             Buffer(call, weights), Buffer(call, biases), bias.has_value(),  //
             x.kernel, y.kernel, z.kernel, x.stride, y.stride, z.stride,     //
             x.dilation, y.dilation, z.dilation, x.padding, y.padding, z.padding,
             request.options.padding_mode, request.options.activation,
             Buffer(call, output.slice(0, first, count)));
  });
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_conv_options_init(foveal_conv_options* options, size_t size) {
  return guarded(__func__, [&] { write_defaults(options, size, default_options()); });
}

foveal_status foveal_conv_query(const foveal_tensor* x, const foveal_tensor* weight,
                                const foveal_conv_options* options, foveal_spec* spec) {
  return guarded("foveal_conv", [&] {
    const Dims shape = read_spec("x", x, kImageTypes).shape;
    const Dims weight_shape = read_spec("weight", weight, {Type::kFloat32}).shape;
    write_spec(read_request(shape, weight_shape, options).output, spec);
  });
}

foveal_status foveal_conv(foveal_context* context, const foveal_tensor* x,
                          const foveal_tensor* weight, const foveal_tensor* bias,
                          const foveal_tensor* output, const foveal_conv_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call.location());
    const View input = arguments.input("x", x, kImageTypes);
    const View filters = arguments.input("weight", weight, {Type::kFloat32});
    const Request request = read_request(input.shape, filters.shape, options);
    std::optional<View> biases;
    if (bias != nullptr) {
      biases = arguments.input("bias", bias, {Type::kFloat32});
      require_shape("bias", biases->shape, {request.out_channels});
    }
    const View result = arguments.output("output", output, request.output);
    if (result.size() == 0) return;

    const int spatial = filters.rank() - 2;
    const Held source =
        arranged(call, with_all_axes(input, request, spatial), Type::kFloat32, {1, 2, 3, 4, 5}, 4);
    const Held packed = pack_weights(call, filters, request.options.groups);
    Held dense_bias;
    if (biases) {
      dense_bias = arranged(call, *biases, Type::kFloat32, {0, 1});
      biases = dense_bias.view.at(0, 0);
    }
    convolve(call, request, in_groups(source.view, request), packed.view, biases,
             in_groups(with_all_axes(result, request, spatial), request));
  });
}
