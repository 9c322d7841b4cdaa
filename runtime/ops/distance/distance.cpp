// distance and expand.
#include "kernels/nearest.h"
#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/distance/options.h"
#include "runtime/ops/distance/transform.h"
#include "runtime/ops/label/components.h"

namespace foveal {
namespace {

// The checked shapes of a call.
template <typename Options>
struct Request {
  Options options;
  BatchAxes axes;
  std::optional<Spacing> spacing;
  Metric metric;

  Request(const char* name, const Dims& shape, const Options* given)
      : options(read_options(given)),
        axes(shape, options.ndim, name),
        spacing(read_spacing(options.spacing, options.ndim)),
        metric(axes.size, spacing) {}
};

Spec distances_of(const Request<foveal_distance_options>& request) {
  const bool is_whole = request.options.squared != 0 && !request.spacing;
  return {is_whole ? Type::kInt64 : Type::kFloat32, request.axes.batch + request.axes.size};
}

void expand(Call& call, const View& labels, const Metric& metric, double distance,
            const View& output) {
  const std::array<Held, 3> places = find_nearest(call, nonzero_bytes(call, labels).view, metric);
  const Dims shape = Dims{labels.shape[0]} + metric.size;
  const auto along = [&](int axis) {
    return places.at(places.at(axis).memory ? axis : 0).view.reshaped(shape);
  };
  const auto [z, y, x] = metric.weights;
  call.run(kernels::kNearest, Choice(as_bits(labels).type).trait(tags::nearest::kDense),
           Buffer(call, as_bits(labels).reshaped(shape)), Buffer(call, along(0)),
           Buffer(call, along(1)), Buffer(call, along(2)), x, y, z, metric.most_cost(distance),
           Buffer(call, as_bits(output).reshaped(shape)));
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_distance_options_init(foveal_distance_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_distance_query(const foveal_tensor* mask,
                                    const foveal_distance_options* options, foveal_spec* spec) {
  return guarded("foveal_distance", [&] {
    write_spec(distances_of({"mask", read_spec("mask", mask, kRealTypes).shape, options}), spec);
  });
}

foveal_status foveal_distance(foveal_context* context, const foveal_tensor* mask,
                              const foveal_tensor* output, const foveal_distance_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("mask", mask, kRealTypes);
    const Request request("mask", input.shape, options);
    const View result = arguments.output("output", output, distances_of(request));
    request.axes.for_dense_volumes(call, input, result, [&](const View& volumes, const View& part) {
      find_distances(call, nonzero_bytes(call, volumes).view, request.metric,
                     {request.options.squared != 0}, part);
    });
  });
}

foveal_status foveal_expand_options_init(foveal_expand_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_expand_query(const foveal_tensor* labels, const foveal_expand_options* options,
                                  foveal_spec* spec) {
  return guarded("foveal_expand", [&] {
    const Spec given = read_spec("labels", labels, kLabelTypes);
    const Request checked("labels", given.shape, options);
    write_spec(given, spec);
  });
}

foveal_status foveal_expand(foveal_context* context, const foveal_tensor* labels, double distance,
                            const foveal_tensor* output, const foveal_expand_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("labels", labels, kLabelTypes);
    const Request request("labels", input.shape, options);
    require_at_least("distance", distance, 0);
    const View result = arguments.output("output", output, {input.type, input.shape});
    request.axes.for_dense_volumes(call, input, result, [&](const View& volumes, const View& part) {
      expand(call, volumes, request.metric, distance, part);
    });
  });
}
