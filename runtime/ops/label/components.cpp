#include "runtime/ops/label/components.h"

#include <algorithm>
#include <cmath>

#include "kernels/cutoff.h"
#include "kernels/label.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

// The same bits as a type that a variant takes, if there is one. Without a threshold only zero and
// equality matter, and so no sign.
Type read_as(Type type, bool cuts) {
  if (type == Type::kBool) return Type::kUint8;
  if (size_of(type) == 8) return Type::kUint64;
  if (cuts || is_float(type)) return type;
  return bits_type(type);
}

// The largest float32 that is not above it.
double rounded_down(double threshold) {
  const auto nearest = static_cast<float>(threshold);
  return nearest > threshold ? std::nextafter(nearest, -INFINITY) : nearest;
}

int8_t exponent_bits(Type type) {
  if (type == Type::kFloat64) return 11;
  if (type == Type::kFloat16) return 5;
  return type == Type::kFloat32 || type == Type::kBfloat16 ? 8 : 0;
}

View as_type(View view, Type type) {
  view.type = type;
  return view;
}

// As (n), in a type that the variant for images of type `image` takes, with the same pixels above.
Held thresholds_for(Call& call, const View& given, Type image, int64_t batch) {
  const auto as_row = [&](Type type) {
    Held row = arranged(call, given.with_axis(0), type, {1, given.rank() + 1});
    row.view = row.view.at(0, 0);
    return row;
  };
  const Type wide = size_of(given.type) == 8 ? given.type : Type::kFloat64;
  Held result;
  if (size_of(image) == 8) {
    result = as_row(wide);
  } else if (real_type(image) == Type::kFloat64 || real_type(given.type) == Type::kFloat32) {
    result = as_row(real_type(image));  // Only what lies far outside the image's range is rounded.
  } else {
    const Held row = as_row(wide);
    result = make_tensor(call, {Type::kFloat32, row.view.shape});
    for_each_group(row.view.shape[0], span_per_entry(row.view), [&](int64_t first, int64_t count) {
      call.run(kernels::kCutoff, Choice(Type::kUint64).trait(tags::cutoff::kStrided),
               Buffer(call, as_type(row.view.slice(0, first, count), Type::kUint64)),
               row_of(wide).dtype.code,
               Buffer(call, as_type(result.view.slice(0, first, count), Type::kUint32)));
    });
  }
  if (given.rank() == 0) result.view = result.view.at(0, 0).with_axis(0, batch);
  return result;
}

// Rotates each group of `axes` entries: the first becomes the last.
template <typename Entry>
void move_first_axis_last(Entry* column, int64_t groups, int axes) {
  for (int64_t group = 0; column != nullptr && group < groups; ++group)
    std::rotate(column + group * axes, column + group * axes + 1, column + (group + 1) * axes);
}

// Rows of one pixel would each pay for a whole word of mask, so the axis before becomes the rows'.
void find_in_column(Call& call, const View& image, const LabelAxes& axes,
                    const Foreground& foreground, ComponentJob job,
                    const std::optional<View>& count) {
  const int rank = axes.size.size();
  const LabelAxes turned{axes.batch, Dims{1} + axes.size.part(0, rank - 1)};
  job.intensity.image.row_stride = turned.size[rank - 1];
  find_components(call, image.at(image.rank() - 1, 0).with_axis(axes.batch.size()), turned,
                  foreground, job, count);
  for (const Table& table : {job.table, job.chosen}) {
    move_first_axis_last(table.bbox, 2 * axes.batch.product() * table.rows, rank);
    move_first_axis_last(table.centroid, axes.batch.product() * table.rows, rank);
  }
}

}  // namespace

Rules read_rules(int32_t connectivity, int64_t min_area, int64_t max_area, int32_t clear_border) {
  Rules rules;
  rules.volume = connectivity == 6 || connectivity == 18 || connectivity == 26;
  require(rules.volume || connectivity == 4 || connectivity == 8, "connectivity is ", connectivity,
          ", but must be 4 or 8, or for volumes 6, 18 or 26");
  require(max_area >= min_area, "max_area is ", max_area, ", but must be at least ", min_area);
  rules.reach = 1 + (connectivity >= 8 ? 1 : 0) + (connectivity == 26 ? 1 : 0);
  rules.clear_border = clear_border != 0;
  rules.min_area = static_cast<int32_t>(std::clamp<int64_t>(min_area, 1, kMostElements));
  rules.max_area = static_cast<int32_t>(std::min(max_area, kMostElements));
  return rules;
}

LabelAxes::LabelAxes(const Dims& shape, const Rules& rules, bool multivalue) {
  const int axes = rules.volume ? 3 : 2;
  const int rank = shape.size();
  require(rank >= axes, "image has shape ", shape, ", but its connectivity needs at least ", axes,
          " axes");
  batch = shape.part(0, rank - axes);
  size = shape.part(rank - axes, rank);
  require_indexable("image", rules.volume ? "volume" : "image", size);
  require_sides("image", size);
  const int64_t rows = size.part(0, axes - 1).product();
  const int64_t width = size[axes - 1];
  require(
      Dims{rows, multivalue ? 2 : 1, divide_up<int64_t>(width, 64), 8}.product() <= kMostElements,
      "one image has ", rows, " rows of ", width,
      " pixels, and its mask would pass 2 GiB; put its longest axis last");
}

Spec LabelAxes::output(int32_t which, int64_t table_rows) const {
  switch (which) {
    case FOVEAL_OUTPUT_LABELS:
      return {Type::kInt32, batch + size};
    case FOVEAL_OUTPUT_COUNT:
      return {Type::kInt32, batch};
    case FOVEAL_OUTPUT_AREA:
    case FOVEAL_OUTPUT_FIRST:
      return {Type::kInt32, batch + Dims{table_rows}};
    case FOVEAL_OUTPUT_BBOX:
      return {Type::kInt32, batch + Dims{table_rows, 2 * size.size()}};
    case FOVEAL_OUTPUT_CENTROID:
      return {Type::kFloat64, batch + Dims{table_rows, size.size()}};
    default:
      fail(FOVEAL_INVALID_ARGUMENT, "output is ", which, ", which this operation does not have");
  }
}

Size LabelAxes::extents() const {
  const Dims all = size.size() == 3 ? size : Dims{1} + size;
  return {static_cast<int32_t>(all[0]), static_cast<int32_t>(all[1]), static_cast<int32_t>(all[2])};
}

Held LabelAxes::images_of(Call& call, const View& view) const {
  Dims ends{batch.size()};
  for (int axis = 1; axis <= size.size(); ++axis) ends.push_back(batch.size() + axis);
  return arranged(call, view, view.type, ends);
}

Held LabelAxes::rows_of(Call& call, const View& view, Type type) const {
  return arranged(call, view, type, {batch.size(), view.rank() - 1, view.rank()}, 2);
}

Intensity intensity_of(const View& rows) {
  return {source_of(rows),
          {},
          {},
          nullptr,
          exponent_bits(rows.type),
          row_of(rows.type).dtype.code == FOVEAL_INT};
}

void find_components(Call& call, const View& image, const LabelAxes& axes, Foreground foreground,
                     ComponentJob job, const std::optional<View>& count) {
  const bool is_column = axes.extents().width == 1 && axes.extents().rows() > 1;
  if (is_column && !call.on_gpu() && (!job.shades() || job.intensity.image.row_stride == 1))
    return find_in_column(call, image, axes, foreground, job, count);
  const bool cuts = foreground.threshold || foreground.thresholds;
  const View typed = as_type(image, read_as(image.type, cuts));
  const bool widened = size_of(typed.type) < 4 && row_of(typed.type).dtype.code != FOVEAL_UINT;
  if (widened && foreground.threshold) foreground.threshold = rounded_down(*foreground.threshold);
  const Held images = axes.rows_of(call, typed, widened ? Type::kFloat32 : typed.type);

  const int64_t batch = axes.batch.product();
  job.call = &call;
  job.size = axes.extents();
  job.table.axes = job.chosen.axes = axes.size.size();
  if (foreground.multivalue) job.values = source_of(images.view);
  const int64_t mask_bytes = job.mask_row_bytes() * job.mask_rows();

  const Held counts = output_or_scratch(call, count, {Type::kInt32, {batch}});
  // Where there are none the kernel reads none, so the counts stand in.
  const Held thresholds =
      foreground.thresholds
          ? thresholds_for(call, *foreground.thresholds, images.view.type, batch)
          : Held{{counts.view.data, real_type(images.view.type), {batch}, {0}}, {}};
  const View limits =
      size_of(image.type) == 8 ? as_type(thresholds.view, Type::kUint64) : thresholds.view;
  // Ranking takes 256 KB per image with several values of a byte. This holds it to 128 MB.
  const int64_t ranking_cost = job.rules.ranks() && job.values.elements.size == 1 ? 1 << 22 : 0;
  const int64_t cost = std::max({span_per_entry(images.view), 8 * mask_bytes, ranking_cost});
  for_each_group(batch, cost, [&](int64_t first, int64_t group) {
    ComponentJob own = job.from_image(first);
    const View part = images.view.slice(0, first, group);
    const bool binary = !foreground.multivalue;
    call.run(kernels::kLabel,
             Choice(part.type)
                 .trait(tags::label::kValues, !binary)
                 .trait(tags::label::kPacking, binary)
                 .trait(tags::label::kRows, binary),
             Buffer(call, part), cuts, foreground.thresholds.has_value(),
             foreground.threshold.value_or(0), Buffer(call, limits.slice(0, first, group)),
             row_of(image.type).dtype.code, row_of(thresholds.view.type).dtype.code,
             job.cleaned.fills, job.size.depth > 1 ? job.size.height : 0, &own,
             Buffer(call, counts.view.reshaped({batch}).slice(0, first, group)));
  });
}

Held foreground_bytes(Call& call, const View& images, const Foreground& foreground) {
  Held bytes = make_tensor(call, {Type::kUint8, images.shape});
  // As one row each, where a narrow image's mask would be mostly padding.
  const int64_t pixels = images.size() / images.shape[0], width = images.shape[images.rank() - 1];
  const Dims size = width < 64 && pixels <= 1 << 30 ? Dims{1, pixels} : Dims{pixels / width, width};
  ComponentJob job;
  job.cleaned.image = elements_of(bytes.view);
  find_components(call, images.reshaped(Dims{images.shape[0]} + size), {{images.shape[0]}, size},
                  foreground, job, std::nullopt);
  return bytes;
}

Held nonzero_bytes(Call& call, const View& images) {
  return size_of(images.type) == 1 ? Held{as_bits(images), {}} : foreground_bytes(call, images, {});
}

}  // namespace foveal
