#include "runtime/core/structs.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/conv/conv_kernel.h"
#include "runtime/ops/conv/separable.h"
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

Spec output_spec(const ConvLayer& layer, const foveal_tensor* x) {
  const Spec input = read_spec("x", x, kRealTypes);
  return ConvShapes(layer, input.shape, input.type).output;
}

void convolve(Call& call, const ConvLayer& layer, const ConvShapes& shapes, const View& packed,
              const View& x, const View& result) {
  if (call.may_recast() && convolve_axis_by_axis(call, layer, shapes, packed, x, result)) return;
  if (call.may_recast() && convolve_by_transform(call, layer, shapes, packed, x, result)) return;
  convolve_directly(call, layer, shapes, packed, x, result);
}

}  // namespace
}  // namespace foveal

using namespace foveal;

// Its memory belongs to a context of its own, so that it may outlive the one that made it.
struct foveal_conv_plan {
  ConvLayer layer;
  View packed;
  std::optional<View> precise;  // In float64, behind `packed`, if that may have lost anything.
  std::unique_ptr<foveal_context> owner;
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
    const View result = arguments.output("output", output, shapes.output);
    if (result.size() == 0) return;

    const Held packed = make_tensor(call, parameters.layer.packed_weights(input.type));
    pack_weights(call, parameters, packed.view);
    convolve(call, parameters.layer, shapes, packed.view, input, result);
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
        new foveal_conv_plan{given.layer, {}, {}, open_like(*context)}, foveal_conv_plan_destroy);
    const Spec weights = given.layer.packed_weights();
    const int64_t bytes = weights.shape.product() * size_of(weights.type);
    made->packed =
        View::dense(call.device().allocate(fit_float32(given) ? bytes : 3 * bytes), weights);
    pack_weights(call, given, made->packed);
    if (!fit_float32(given)) {
      made->precise = View::dense(made->packed.data + bytes, {Type::kFloat64, weights.shape});
      pack_weights(call, given, *made->precise);
    }
    call.device().wait(call.stream());
    *plan = made.release();
  });
}

foveal_status foveal_conv_plan_destroy(foveal_conv_plan* plan) {
  return guarded(__func__, [&] {
    const std::unique_ptr<foveal_conv_plan> owned(plan);
    if (plan == nullptr || plan->packed.data == nullptr) return;
    Call(plan->owner.get()).device().free(plan->packed.data);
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
    const View result = arguments.output("output", output, shapes.output);
    if (result.size() == 0) return;

    Held packed{plan->packed, {}};
    if (result.type == Type::kFloat64) {
      packed =
          plan->precise ? Held{*plan->precise, {}} : dense_copy(call, plan->packed, result.type);
    }
    convolve(call, plan->layer, shapes, packed.view, input, result);
  });
}
