#include "runtime/ops/watershed/watershed.h"

#include "runtime/core/structs.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/repack/repack.h"
#include "runtime/ops/watershed/flood.h"
#include "runtime/ops/watershed/options.h"

namespace foveal {
namespace {

LabelAxes axes_of(const View& group) {
  return {group.shape.part(0, 1), group.shape.part(1, group.rank())};
}

Heights kind_of(Type type) {
  if (is_float(type)) return type == Type::kFloat32 ? Heights::kFloat32 : Heights::kFloat64;
  return type == Type::kInt64 ? Heights::kInt64 : Heights::kUint64;
}

// Gives 1 + each pixel's root, unless there are markers.
Held flood(Call& call, const Relief& relief, const Rules& rules,
           const std::optional<View>& markers = {}, const std::optional<View>& marked = {}) {
  Held links = make_tensor(call, {Type::kInt32, relief.heights.shape});
  const Elements<uint8_t> seeds = elements_of(markers);
  const FloodJob job{axes_of(relief.heights).extents(),
                     static_cast<int32_t>(relief.heights.shape[0]),
                     rules.reach,
                     relief.heights.data,
                     kind_of(relief.heights.type),
                     relief.negates,
                     data_or_null<uint8_t>(relief.mask),
                     {seeds.data, seeds.size},
                     relief.depth,
                     data_or_null<std::byte>(relief.depth_factors),
                     links.view.as<int32_t>(),
                     nullptr,
                     elements_of(marked)};
  (call.on_gpu() ? flood_on_gpu : flood_on_cpu)(call, job);
  return links;
}

// The checked shapes of a call.
struct Request {
  foveal_watershed_options options;
  Rules rules;
  LabelAxes axes;
  Type label_type = Type::kInt32;

  Request(const Dims& shape, const foveal_watershed_options* given)
      : options(read_options(given)),
        rules(read_rules(options.connectivity, 0, INT64_MAX, 0)),
        axes(shape, rules, true) {
    if (options.mask != nullptr)
      require_shape("mask", read_spec("mask", options.mask, kRealTypes).shape, shape);
    if (options.markers == nullptr) return;
    const Spec markers = read_spec("markers", options.markers, kLabelTypes);
    if (markers.type == Type::kBool) {
      fail(FOVEAL_INVALID_TYPE,
           "markers has type bool, but each needs a number of its own: label them first");
    }
    require_shape("markers", markers.shape, shape);
    require(options.depth == 0, "depth is ", options.depth, ", but cannot go with markers");
    label_type = markers.type;
  }

  Spec spec(int32_t output) const {
    if (output == FOVEAL_OUTPUT_LABELS) return {label_type, axes.batch + axes.size};
    require(output == FOVEAL_OUTPUT_COUNT, "output is ", output,
            ", which this operation does not have");
    require(options.markers == nullptr, "count is asked for, but there is none with markers");
    return {Type::kInt32, axes.batch};
  }
};

struct Inputs {
  View image;
  std::optional<View> markers, mask;
};

void watershed(Call& call, const Request& request, const Inputs& inputs,
               const std::optional<View>& labels, const std::optional<View>& count) {
  const LabelAxes& axes = request.axes;
  const auto as_images = [&](const std::optional<View>& view) {
    return view ? axes.images_of(call, *view) : Held();
  };
  const Held image = as_images(inputs.image), markers = as_images(inputs.markers),
             mask = as_images(inputs.mask);
  const Type type = size_of(image.view.type) == 8 ? image.view.type : real_type(image.view.type);
  // Groups of at most 2^26 pixels hold scratch to about 2 GB.
  for_each_group(
      axes.batch.product(), 32 * axes.size.product(), [&](int64_t first, int64_t images) {
        const auto part = [&](const Held& all, Type as) {
          return made_dense(call, all.view.slice(0, first, images), as);
        };
        const auto result = [&](const std::optional<View>& all, const Dims& each) {
          return all ? std::optional(
                           all->reshaped(Dims{axes.batch.product()} + each).slice(0, first, images))
                     : std::nullopt;
        };
        const Held heights = part(image, type);
        const Held given = inputs.mask ? part(mask, mask.view.type) : Held();
        const Held inside = inputs.mask ? nonzero_bytes(call, given.view) : Held();
        const Relief relief{heights.view,
                            false,
                            inputs.mask ? std::optional(inside.view) : std::nullopt,
                            request.options.depth,
                            {}};
        if (inputs.markers) {
          flood(call, relief, request.rules, part(markers, markers.view.type).view,
                result(labels, axes.size));
          return;
        }
        ComponentJob job;
        job.rules = request.rules;
        job.labels = data_or_null<int32_t>(result(labels, axes.size));
        find_basins(call, relief, job, result(count, {}));
      });
}

}  // namespace

void find_basins(Call& call, const Relief& relief, const ComponentJob& job,
                 const std::optional<View>& count) {
  const Held roots = flood(call, relief, job.rules);
  find_components(call, roots.view, axes_of(roots.view), {{}, {}, true}, job, count);
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_watershed_options_init(foveal_watershed_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_watershed_query(const foveal_tensor* image,
                                     const foveal_watershed_options* options, int32_t output,
                                     foveal_spec* spec) {
  return guarded("foveal_watershed", [&] {
    write_spec(Request(read_spec("image", image, kRealTypes).shape, options).spec(output), spec);
  });
}

foveal_status foveal_watershed(foveal_context* context, const foveal_tensor* image,
                               const foveal_regions_outputs* given,
                               const foveal_watershed_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    Inputs inputs{arguments.input("image", image, kRealTypes), {}, {}};
    const Request request(inputs.image.shape, options);
    if (const foveal_tensor* markers = request.options.markers)
      inputs.markers = arguments.input("markers", markers, kLabelTypes);
    if (const foveal_tensor* mask = request.options.mask)
      inputs.mask = arguments.input("mask", mask, kRealTypes);
    std::array<std::optional<View>, 2> outputs;
    for_each_output(given, [&](const char* name, const foveal_tensor* tensor, int32_t which) {
      outputs.at(which) = arguments.output(name, tensor, request.spec(which));
    });
    const auto& [labels, count] = outputs;
    if (inputs.image.size() == 0) {
      if (count) call.zero(*count);
    } else if (labels || count) {
      watershed(call, request, inputs, labels, count);
    }
  });
}
