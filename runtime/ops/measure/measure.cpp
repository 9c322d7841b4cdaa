#include "runtime/ops/measure/measure.h"

#include <algorithm>

#include "runtime/core/structs.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/label/components.h"
#include "runtime/ops/measure/light.h"
#include "runtime/ops/measure/options.h"
#include "runtime/ops/measure/shape.h"

namespace foveal {
namespace {

bool wants_any(const Columns& columns, int32_t first, int32_t last) {
  return std::any_of(columns.begin() + first, columns.begin() + last + 1,
                     [](const std::optional<View>& view) { return view.has_value(); });
}

void require_column(const Measuring& table, int32_t column) {
  const bool is_square = !table.spacing || table.spacing->at(1) == table.spacing->at(2);
  const auto lack = [&](int32_t which) {
    return lack_of(which, table.intensity.has_value(), table.size.size() == 3, is_square);
  };
  const char* name = nullptr;
  for_each_field<foveal_measure_outputs>([&](const auto& field) {
    if (field.output == column && column >= 0) name = field.name;
  });
  if (name != nullptr && lack(column) == nullptr) return;
  std::string valid;
  for_each_field<foveal_measure_outputs>([&](const auto& field) {
    if (field.output >= 0 && field.output < kColumns && lack(field.output) == nullptr)
      valid.append(valid.empty() ? "" : ", ").append(field.name);
  });
  require(name != nullptr, "output is ", column, ", but must stand for one of ", valid);
  fail(FOVEAL_INVALID_ARGUMENT, name, " ", lack(column), "; the columns here are ", valid);
}

// Its rows of the parts that some column needs, for one group of images.
class Gathered {
 public:
  static constexpr int64_t kMostPerRow =
      sizeof(Box) + sizeof(Moments) + sizeof(Outline) + sizeof(Extremes) + sizeof(Sums);

  Gathered(Call& call, const Columns& columns, MeasureJob& job) {
    const auto take = [&](auto& scratch, auto*& rows, bool is_needed) {
      scratch = make_scratch<std::remove_reference_t<decltype(*rows)>>(
          call, is_needed ? job.all_rows() : 0);
      rows = scratch.get();
    };
    take(boxes_, job.boxes, wants_any(columns, 0, kColumns - 1));
    take(moments_, job.moments,
         wants_any(columns, FOVEAL_OUTPUT_AXIS_MAJOR_LENGTH, FOVEAL_OUTPUT_AXIS_MINOR_LENGTH) ||
             wants_any(columns, FOVEAL_OUTPUT_ECCENTRICITY, FOVEAL_OUTPUT_ORIENTATION));
    take(outlines_, job.outlines,
         wants_any(columns, FOVEAL_OUTPUT_PERIMETER_CROFTON, FOVEAL_OUTPUT_EULER_NUMBER));
    take(extremes_, job.extremes, needs_intensity(columns));
    take(sums_, job.sums,
         wants_any(columns, FOVEAL_OUTPUT_INTENSITY_MEAN, FOVEAL_OUTPUT_CENTROID_WEIGHTED));
  }

 private:
  Scratch<Box> boxes_;
  Scratch<Moments> moments_;
  Scratch<Outline> outlines_;
  Scratch<Extremes> extremes_;
  Scratch<Sums> sums_;
};

// The checked shapes of a call.
struct Request {
  foveal_measure_options options;
  BatchAxes axes;
  Measuring table;

  Request(const Dims& shape, const foveal_measure_options* given)
      : options(read_options(given)),
        axes(shape, options.ndim, "labels"),
        table{axes.size, options.max_label, read_spacing(options.spacing, options.ndim), {}} {
    if (options.intensity == nullptr) return;
    const Spec intensity = read_spec("intensity", options.intensity, kRealTypes);
    require_shape("intensity", intensity.shape, shape);
    table.intensity = intensity.type;
  }
};

}  // namespace

bool needs_intensity(const Columns& columns) {
  return wants_any(columns, FOVEAL_OUTPUT_INTENSITY_MIN, FOVEAL_OUTPUT_CENTROID_WEIGHTED);
}

Spec Measuring::spec(int32_t column, const Dims& batch) const {
  require_column(*this, column);
  const Dims table = batch + Dims{rows};
  switch (column) {
    case FOVEAL_OUTPUT_AREA:
      return {spacing ? Type::kFloat64 : Type::kInt32, table};
    case FOVEAL_OUTPUT_BBOX:
      return LabelAxes(batch, size).output(column, rows);
    case FOVEAL_OUTPUT_CENTROID:
    case FOVEAL_OUTPUT_CENTROID_WEIGHTED:
      return LabelAxes(batch, size).output(FOVEAL_OUTPUT_CENTROID, rows);
    case FOVEAL_OUTPUT_INTENSITY_MIN:
    case FOVEAL_OUTPUT_INTENSITY_MAX:
      return {intensity.value_or(Type::kFloat64), table};
    case FOVEAL_OUTPUT_EULER_NUMBER:
      return {Type::kInt32, table};
    case FOVEAL_OUTPUT_LARGEST:
      return {Type::kInt32, batch};
    default:
      return {Type::kFloat64, table};
  }
}

Columns Measuring::read(Arguments& arguments, const foveal_measure_outputs* given,
                        const Dims& batch) const {
  Columns columns;
  for_each_output(given, [&](const char* name, const foveal_tensor* tensor, int32_t which) {
    const View view = arguments.output(name, tensor, spec(which, batch));
    if (view.size() > 0) columns.at(which) = View::dense(view.data, spec(which, {batch.product()}));
  });
  return columns;
}

void Measuring::run(Call& call, const View& labels, const std::optional<View>& intensities,
                    const Columns& columns) const {
  if (const std::optional<View>& largest = columns[FOVEAL_OUTPUT_LARGEST]) call.zero(*largest);
  // A group's scratch stays under 512 MB, unless one image needs more.
  for_each_group(
      labels.shape[0], 4 * Gathered::kMostPerRow * rows, [&](int64_t first, int64_t count) {
        const auto part = [&](const std::optional<View>& view) {
          return view ? view->slice(0, first, count).data : nullptr;
        };
        MeasureJob job;
        job.size = LabelAxes(Dims(), size).extents();
        job.images = static_cast<int32_t>(count);
        job.axes = size.size();
        job.rows = static_cast<int32_t>(rows);
        job.last_label = static_cast<int32_t>(std::min(rows, largest_label(labels.type)));
        job.labels = source_of(labels.slice(0, first, count));
        job.has_signed_labels = row_of(labels.type).dtype.code == FOVEAL_INT;
        if (intensities) job.intensity = intensity_of(intensities->slice(0, first, count));
        job.widens = intensities && intensities->type != intensity;
        job.has_spacing = spacing.has_value();
        if (spacing) std::copy(spacing->begin(), spacing->end(), job.spacing);
        std::transform(columns.begin(), columns.begin() + kColumns, job.columns, part);
        job.largest = reinterpret_cast<int32_t*>(part(columns[FOVEAL_OUTPUT_LARGEST]));
        const Gathered gathered(call, columns, job);
        (call.on_gpu() ? measure_on_gpu : measure_on_cpu)(call, job);
      });
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_measure_options_init(foveal_measure_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_measure_outputs_init(foveal_measure_outputs* outputs, size_t size) {
  return init_struct(__func__, outputs, size);
}

foveal_status foveal_measure_query(const foveal_tensor* labels,
                                   const foveal_measure_options* options, int32_t output,
                                   foveal_spec* spec) {
  return guarded("foveal_measure", [&] {
    const Request request(read_spec("labels", labels, kLabelTypes).shape, options);
    write_spec(request.table.spec(output, request.axes.batch), spec);
  });
}

foveal_status foveal_measure(foveal_context* context, const foveal_tensor* labels,
                             const foveal_measure_outputs* outputs,
                             const foveal_measure_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("labels", labels, kLabelTypes);
    const Request request(input.shape, options);
    std::optional<View> intensity;
    if (request.table.intensity)
      intensity = arguments.input("intensity", request.options.intensity, kRealTypes);
    const Columns columns = request.table.read(arguments, outputs, request.axes.batch);
    if (input.size() == 0) return call.zero_all(columns);

    const LabelAxes axes(request.axes.batch, request.axes.size);
    const bool reads = intensity && needs_intensity(columns);
    const Held rows = reads ? axes.rows_of(call, *intensity, intensity->type) : Held();
    request.table.run(call, axes.rows_of(call, input, input.type).view,
                      reads ? std::optional(rows.view) : std::nullopt, columns);
  });
}
