#include "runtime/ops/label/stage.h"

namespace foveal {

bool answer_bounds_query(const ComponentJob& job, halide_buffer_t* mask,
                         const halide_buffer_t* count, int64_t rows) {
  if (!mask->is_bounds_query()) return false;
  mask->dim[0] = {0, static_cast<int32_t>(job.mask_row_bytes()), 1};
  mask->dim[1] = {0, static_cast<int32_t>(rows), 0};
  mask->dim[2] = {count->dim[0].min, count->dim[0].extent, 0};
  return true;
}

WorkingTable::WorkingTable(const ComponentJob& job, int64_t images, int64_t most_components) {
  if (job.chooses()) {
    table_.rows = most_components;
    table_.axes = job.chosen.axes;
    add_columns(*job.call, job.chosen, images);
  } else {
    table_ = job.table;
  }
  if (job.table.wanted()) add_columns(*job.call, job.table, images);
  // Choosing goes by area, and a centroid and a mean are divided by it.
  if (table_.area == nullptr && (job.chooses() || job.shades() || table_.centroid != nullptr)) {
    area_ = make_scratch<int32_t>(*job.call, images * table_.rows);
    table_.area = area_.get();
  }
}

WorkingTable::WorkingTable(Call& call, const Table& like, int64_t rows) {
  table_.rows = rows;
  table_.axes = like.axes;
  add_columns(call, like, 1);
}

void WorkingTable::add_columns(Call& call, const Table& like, int64_t images) {
  const auto add = [&](auto& scratch, auto*& column, const void* wanted, int64_t width) {
    if (wanted == nullptr || column != nullptr) return;
    using Element = std::remove_reference_t<decltype(*column)>;
    scratch = make_scratch<Element>(call, images * table_.rows * width);
    column = scratch.get();
  };
  add(area_, table_.area, like.area, 1);
  add(bbox_, table_.bbox, like.bbox, 2 * table_.axes);
  add(centroid_, table_.centroid, like.centroid, table_.axes);
  add(first_, table_.first, like.first, 1);
}

}  // namespace foveal
