#include "runtime/core/structs.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/conv/conv_kernel.h"
#include "runtime/ops/conv/separable.h"
#include "runtime/ops/conv/tiles.h"
#include "runtime/ops/conv/transformed.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

ConvParameters read_parameters(Arguments& arguments, const foveal_tensor* weight,
                               const foveal_tensor* bias, const foveal_conv_options* options) {
  const View filters = arguments.input("weight", weight, kRealTypes);
  ConvParameters parameters{{filters.shape, options}, filters, {}};
  if (bias != nullptr) {
    parameters.bias = arguments.input("bias", bias, kRealTypes);
    require_shape("bias", parameters.bias->shape, {filters.shape[0]});
  }
  return parameters;
}

bool fit_float32(const ConvParameters& given) {
  return real_type(given.weight.type) == Type::kFloat32 &&
         (!given.bias || real_type(given.bias->type) == Type::kFloat32);
}

// Halves stay halves. All else has the type of the sums.
Spec output_spec(const ConvShapes& shapes, Type x) {
  return {is_half(x) ? x : shapes.output.type, shapes.output.shape};
}

Spec output_spec(const ConvLayer& layer, const foveal_tensor* x) {
  const Spec input = read_spec("x", x, kRealTypes);
  return output_spec(ConvShapes(layer, input.shape, input.type), input.type);
}

void convolve_to_sums(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
                      const ConvWeights& weights, const View& x, const View& sums) {
  const View& packed = weights.packed;
  if (call.may_recast() && convolve_axis_by_axis(call, layer, shapes, packed, x, sums)) return;
  if (call.may_recast() && convolve_by_transform(call, layer, shapes, packed, x, sums)) return;
  convolve_directly(call, layer, shapes, weights, x, sums);
}

void convolve(Call& call, const ConvLayer& layer, const ConvShapes& shapes,
              const ConvWeights& weights, const View& x, const View& result) {
  if (!is_half(result.type)) return convolve_to_sums(call, layer, shapes, weights, x, result);
  if (call.on_gpu() && convolve_halves(call, layer, shapes, weights, x, result)) return;
  const Held sums = make_tensor(call, shapes.output);
  convolve_to_sums(call, layer, shapes, weights, x, sums.view);
  copy_into(call, sums.view, result);
}

}  // namespace
}  // namespace foveal

using namespace foveal;

// Its memory belongs to a context of its own, so that it may outlive the one that made it.
struct foveal_conv_plan {
  ConvLayer layer;
  ConvWeights weights;
  std::optional<View> precise;  // In float64, if float32 may have lost anything.
  std::unique_ptr<foveal_context> owner;

  // All in one allocation, which starts with the packed weights.
  void pack(Call& call, const ConvParameters& given) {
    const Spec single = layer.packed_weights();
    const Type operand = usual_operand(weights.given);
    std::optional<TileOrder> order;
    if (suits_tiles(call, layer, operand)) order.emplace(layer, operand);
    const auto bytes_of = [](const Spec& spec) {
      return divide_up<int64_t>(spec.shape.product() * size_of(spec.type), kAlignment) *
             int64_t{kAlignment};
    };
    const int64_t before_tiles = bytes_of(single) * (fit_float32(given) ? 1 : 3);
    auto* memory = static_cast<std::byte*>(
        call.device().allocate(before_tiles + (order ? bytes_of(order->tiles) : 0)));
    weights.packed = View::dense(memory, single);
    pack_weights(call, given, weights.packed);
    if (!fit_float32(given)) {
      precise = View::dense(memory + bytes_of(single), {Type::kFloat64, single.shape});
      pack_weights(call, given, *precise);
    }
    if (!order) return;
    weights.tiles = View::dense(memory + before_tiles, order->tiles);
    pack_tiles(call, layer, *order, weights.packed, *weights.tiles);
  }
};

foveal_status foveal_conv_options_init(foveal_conv_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_conv_query(const foveal_tensor* x, const foveal_tensor* weight,
                                const foveal_conv_options* options, foveal_spec* spec) {
  return guarded("foveal_conv", [&] {
    const ConvLayer layer(read_spec("weight", weight, kRealTypes).shape, options);
    write_spec(output_spec(layer, x), spec);
  });
}

foveal_status foveal_conv(foveal_context* context, const foveal_tensor* x,
                          const foveal_tensor* weight, const foveal_tensor* bias,
                          const foveal_tensor* output, const foveal_conv_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("x", x, kRealTypes);
    const ConvParameters parameters = read_parameters(arguments, weight, bias, options);
    const ConvShapes shapes(parameters.layer, input.shape, input.type);
    const View result = arguments.output("output", output, output_spec(shapes, input.type));
    if (result.size() == 0) return;

    const Held packed = make_tensor(call, parameters.layer.packed_weights(input.type));
    pack_weights(call, parameters, packed.view);
    convolve(call, parameters.layer, shapes, {parameters.weight.type, packed.view, {}}, input,
             result);
  });
}

foveal_status foveal_conv_plan_create(foveal_context* context, const foveal_tensor* weight,
                                      const foveal_tensor* bias, const foveal_conv_options* options,
                                      foveal_conv_plan** plan) {
  return guarded(__func__, [&] {
    require(plan != nullptr, "plan is null");
    *plan = nullptr;
    Call call(context);
    Arguments arguments(call);
    const ConvParameters given = read_parameters(arguments, weight, bias, options);
    call.device().wait(call.stream());  // Refuses a capture before anything is queued in it.

    std::unique_ptr<foveal_conv_plan, decltype(&foveal_conv_plan_destroy)> made(
        new foveal_conv_plan{given.layer, {given.weight.type, {}, {}}, {}, open_like(*context)},
        foveal_conv_plan_destroy);
    made->pack(call, given);
    call.device().wait(call.stream());
    *plan = made.release();
  });
}

foveal_status foveal_conv_plan_destroy(foveal_conv_plan* plan) {
  return guarded(__func__, [&] {
    const std::unique_ptr<foveal_conv_plan> owned(plan);
    if (plan == nullptr || plan->weights.packed.data == nullptr) return;
    Call(plan->owner.get()).device().free(plan->weights.packed.data);
  });
}

foveal_status foveal_conv_plan_query(const foveal_conv_plan* plan, const foveal_tensor* x,
                                     foveal_spec* spec) {
  return guarded("foveal_conv_plan_run", [&] {
    require(plan != nullptr, "plan is null");
    write_spec(output_spec(plan->layer, x), spec);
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
    Arguments arguments(call);
    const View input = arguments.input("x", x, kRealTypes);
    const ConvShapes shapes(plan->layer, input.shape, input.type);
    const View result = arguments.output("output", output, output_spec(shapes, input.type));
    if (result.size() == 0) return;

    ConvWeights weights = plan->weights;
    Held wide;
    if (result.type == Type::kFloat64) {
      wide =
          plan->precise ? Held{*plan->precise, {}} : dense_copy(call, weights.packed, result.type);
      weights.packed = wide.view;
    }
    convolve(call, plan->layer, shapes, weights, input, result);
  });
}
