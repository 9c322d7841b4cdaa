#include "runtime/ops/label.h"

#include <cmath>

#include "runtime/core/arguments.h"
#include "runtime/core/options.h"
#include "runtime/halide/buffer.h"
#include "runtime/halide/kernels.h"
#include "runtime/ops/batch.h"
#include "runtime/ops/images.h"
#include "runtime/ops/repack.h"

namespace foveal {
namespace {

const Types kInputTypes{Type::kBool,  Type::kUint8,  Type::kInt16,  Type::kUint16,
                        Type::kInt32, Type::kUint32, Type::kFloat32};

foveal_label_options default_options() {
  foveal_label_options options{};
  options.connectivity = 8;
  options.compact = 1;
  options.max_area = INT64_MAX;
  options.max_components = kDefaultTableRows;
  return options;
}

// The checked shapes of a call.
struct Request {
  foveal_label_options options;
  Rules rules;
  Dims batch, size;

  Spec spec(int32_t output) const {
    return component_spec(output, batch, size, options.max_components);
  }
};

Request read_request(const Dims& shape, const foveal_label_options* given) {
  const auto options = read_struct("options", given, default_options());
  const int32_t connectivity = options.connectivity;
  require_supported(connectivity != 6 && connectivity != 18 && connectivity != 26, "connectivity ",
                    connectivity, ", for volumes,");
  require_supported(options.multivalue == 0, "multivalue");
  Rules rules = read_rules(connectivity, options.min_area, options.max_area, options.clear_border);
  rules.compact = options.compact != 0;
  require_table_rows(options.max_components);
  const int rank = shape.size();
  require(rank >= 2, "image has shape ", shape, ", but must have at least 2 axes");
  const Dims size = shape.part(rank - 2, rank);
  require_indexable("image", "image", size);
  require_sides("image", size);
  return {options, rules, shape.part(0, rank - 2), size};
}

bool is_aligned(const View& images) {
  const auto fits = [&](int axis) { return images.strides[axis] % 8 == 0; };
  return reinterpret_cast<uintptr_t>(images.data) % 16 == 0 && images.shape[2] % 8 == 0 &&
         fits(0) && fits(1);
}

}  // namespace

Rules read_rules(int32_t connectivity, int64_t min_area, int64_t max_area, int32_t clear_border) {
  require(connectivity == 4 || connectivity == 8, "connectivity is ", connectivity,
          ", but must be 4 or 8");
  require_at_least("min_area", min_area, 0);
  require(max_area >= min_area, "max_area is ", max_area, ", but must be at least min_area, ",
          min_area);
  Rules rules;
  rules.diagonals = connectivity == 8;
  rules.clear_border = clear_border != 0;
  rules.min_area = static_cast<int32_t>(std::clamp<int64_t>(min_area, 1, kMostElements));
  rules.max_area = static_cast<int32_t>(std::min(max_area, kMostElements));
  return rules;
}

void require_table_rows(int64_t max_components) {
  require_range("max_components", max_components, int64_t{0}, kMostElements);
}

Spec component_spec(int32_t output, const Dims& batch, const Dims& size, int64_t rows) {
  switch (output) {
    case FOVEAL_OUTPUT_LABELS:
      return {Type::kInt32, batch + size};
    case FOVEAL_OUTPUT_COUNT:
      return {Type::kInt32, batch};
    case FOVEAL_OUTPUT_AREA:
    case FOVEAL_OUTPUT_FIRST:
      return {Type::kInt32, batch + Dims{rows}};
    case FOVEAL_OUTPUT_BBOX:
      return {Type::kInt32, batch + Dims{rows, 4}};
    case FOVEAL_OUTPUT_CENTROID:
      return {Type::kFloat64, batch + Dims{rows, 2}};
    default:
      fail(FOVEAL_INVALID_ARGUMENT, "output is ", output, ", which this operation does not have");
  }
}

void label_images(Call& call, const View& images, const Foreground& foreground, ComponentJob job,
                  const std::optional<View>& count) {
  const int64_t batch = images.shape[0];
  job.call = &call;
  job.height = static_cast<int32_t>(images.shape[1]);
  job.width = static_cast<int32_t>(images.shape[2]);
  const int64_t pixels = int64_t{job.height} * job.width;
  const Held counts = output_or_scratch(call, count, {Type::kInt32, {batch}});
  // Where there are none the kernel ignores what it reads, so the counts stand in.
  const View thresholds =
      foreground.thresholds.value_or(View{counts.view.data, Type::kFloat32, {batch}, {0}});

  const int64_t cost = std::max({span_per_entry(images), span_per_entry(thresholds),
                                 8 * mask_row_bytes(job.width) * job.height});
  for_each_group(batch, cost, [&](int64_t first, int64_t size) {
    ComponentJob own = job;
    if (own.labels != nullptr) own.labels += first * pixels;
    if (own.chosen_labels != nullptr) own.chosen_labels += first * job.chosen.rows;
    own.table = job.table.of_image(first);
    own.chosen = job.chosen.of_image(first);
    const View part = images.slice(0, first, size);
    const Type type = images.type == Type::kBool ? Type::kUint8 : images.type;
    call.run(kernels::kLabel, Choice(type).form("aligned", is_aligned(part)).form("rows"),
             Buffer(call, part), foreground.threshold || foreground.thresholds,
             foreground.thresholds.has_value(), foreground.threshold.value_or(0),
             Buffer(call, thresholds.slice(0, first, size)), &own,
             Buffer(call, counts.view.reshaped({batch}).slice(0, first, size)));
  });
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_label_options_init(foveal_label_options* options, size_t size) {
  return guarded(__func__, [&] { write_defaults(options, size, default_options()); });
}

foveal_status foveal_label_outputs_init(foveal_label_outputs* outputs, size_t size) {
  return guarded(__func__, [&] { write_defaults(outputs, size, foveal_label_outputs{}); });
}

foveal_status foveal_label_query(const foveal_tensor* image, const foveal_label_options* options,
                                 int32_t output, foveal_spec* spec) {
  return guarded("foveal_label", [&] {
    write_spec(read_request(read_spec("image", image, kInputTypes).shape, options).spec(output),
               spec);
  });
}

foveal_status foveal_label(foveal_context* context, const foveal_tensor* image,
                           const foveal_label_outputs* given_outputs,
                           const foveal_label_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call.location());
    const View input = arguments.input("image", image, kInputTypes);
    const Request request = read_request(input.shape, options);
    std::optional<View> thresholds;
    if (request.options.thresholds != nullptr) {
      thresholds = arguments.input("thresholds", request.options.thresholds, {Type::kFloat32});
      require_shape("thresholds", thresholds->shape, request.batch);
    }
    const auto outputs = read_outputs(given_outputs);
    const auto output = [&](const char* name, const foveal_tensor* tensor, int32_t which) {
      return arguments.optional_output(name, tensor, request.spec(which));
    };
    const auto labels = output("labels", outputs.labels, FOVEAL_OUTPUT_LABELS);
    const auto count = output("count", outputs.count, FOVEAL_OUTPUT_COUNT);
    const auto area = output("area", outputs.area, FOVEAL_OUTPUT_AREA);
    const auto bbox = output("bbox", outputs.bbox, FOVEAL_OUTPUT_BBOX);
    const auto centroid = output("centroid", outputs.centroid, FOVEAL_OUTPUT_CENTROID);
    const auto first = output("first", outputs.first, FOVEAL_OUTPUT_FIRST);
    if (input.size() == 0) {
      for (const auto& view : {count, area, bbox, centroid, first}) {
        if (view) call.fill(*view, 0);
      }
      return;
    }

    const int rank = input.rank();
    const bool widened = input.type == Type::kInt16;
    const Held images =
        arranged(call, input, widened ? Type::kFloat32 : input.type, {rank - 2, rank - 1, rank}, 2);
    Foreground foreground;
    Held per_image;
    if (thresholds) {
      per_image = arranged(call, *thresholds, Type::kFloat32, {rank - 2});
      foreground.thresholds = per_image.view;
    } else if (request.options.use_threshold != 0) {
      // A whole number near int16's range is exact in float32, as the comparison must be.
      const double threshold = request.options.threshold;
      foreground.threshold = widened ? std::floor(threshold) : threshold;
    }
    ComponentJob job;
    job.rules = request.rules;
    job.labels = data_or_null<int32_t>(labels);
    job.table = {request.options.max_components, data_or_null<int32_t>(area),
                 data_or_null<int32_t>(bbox), data_or_null<double>(centroid),
                 data_or_null<int32_t>(first)};
    label_images(call, images.view, foreground, job, count);
  });
}
