// A row of the table while its component's pixels are still being added.
#pragma once

#include "runtime/ops/label/job.h"

namespace foveal {

// The statistics of some pixels, along z, y and x. The default holds none.
struct Tally {
  int32_t area = 0;
  int32_t first = INT32_MAX;
  int32_t low[3] = {INT32_MAX, INT32_MAX, INT32_MAX};
  int32_t high[3] = {0, 0, 0};  // One past the last.
  int64_t sum[3] = {0, 0, 0};

  FOVEAL_ANY_DEVICE static Tally of_run(const Size& size, int32_t z, int32_t y, int32_t left,
                                        int32_t right) {
    const int64_t length = right - left;
    return {right - left,
            (z * size.height + y) * size.width + left,
            {z, y, left},
            {z + 1, y + 1, right},
            {z * length, y * length, (int64_t{left} + right - 1) * length / 2}};
  }

  // Calls visit(this tally's axis, the table's).
  template <typename Visit>
  FOVEAL_ANY_DEVICE static void for_each_axis(const Table& table, Visit visit) {
    if (table.axes == 3) visit(0, 0);
    visit(1, table.axes - 2);
    visit(2, table.axes - 1);
  }

  // Combines each column of a row with this tally's, through operation(slot, value).
  template <typename Add, typename Least, typename Most>
  FOVEAL_ANY_DEVICE void combine(const Table& table, int64_t row, Add add, Least least,
                                 Most most) const {
    if (table.area != nullptr) add(table.area[row], area);
    if (table.first != nullptr) least(table.first[row], first);
    if (table.bbox != nullptr) {
      int32_t* box = table.bbox + 2 * table.axes * row;
      for_each_axis(table, [&](int own, int axis) {
        least(box[axis], low[own]);
        most(box[table.axes + axis], high[own]);
      });
    }
    if (table.centroid != nullptr) {
      for_each_axis(table, [&](int own, int axis) { add(sums(table, row)[axis], sum[own]); });
    }
  }

  FOVEAL_ANY_DEVICE void store(const Table& table, int64_t row) const {
    const auto assign = [](auto& slot, auto value) { slot = value; };
    combine(table, row, assign, assign, assign);
  }

  FOVEAL_ANY_DEVICE void add_to(const Table& table, int64_t row) const {
    combine(
        table, row, [](auto& slot, auto value) { slot += value; },
        [](int32_t& slot, int32_t value) { slot = value < slot ? value : slot; },
        [](int32_t& slot, int32_t value) { slot = value > slot ? value : slot; });
  }

  // Columns that the table lacks keep their defaults.
  FOVEAL_ANY_DEVICE static Tally load(const Table& table, int64_t row) {
    Tally tally;
    if (table.area != nullptr) tally.area = table.area[row];
    if (table.first != nullptr) tally.first = table.first[row];
    for_each_axis(table, [&](int own, int axis) {
      if (table.centroid != nullptr) tally.sum[own] = sums(table, row)[axis];
      if (table.bbox == nullptr) return;
      tally.low[own] = table.bbox[2 * table.axes * row + axis];
      tally.high[own] = table.bbox[2 * table.axes * row + table.axes + axis];
    });
    return tally;
  }

  // Turns a whole component's sums into its centroid.
  FOVEAL_ANY_DEVICE static void finish(const Table& table, int64_t row) {
    if (table.centroid == nullptr) return;
    const Table columns{table.rows, table.area, nullptr, table.centroid, nullptr, table.axes};
    const Tally whole = load(columns, row);
    for_each_axis(table, [&](int own, int axis) {
      table.centroid[table.axes * row + axis] = static_cast<double>(whole.sum[own]) / whole.area;
    });
  }

  FOVEAL_ANY_DEVICE bool touches_border(const Size& size, bool volume) const {
    return low[1] == 0 || low[2] == 0 || high[1] == size.height || high[2] == size.width ||
           (volume && (low[0] == 0 || high[0] == size.depth));
  }

 private:
  using Sum __attribute__((may_alias)) = int64_t;

  FOVEAL_ANY_DEVICE static Sum* sums(const Table& table, int64_t row) {
    return reinterpret_cast<Sum*>(table.centroid + table.axes * row);
  }
};

}  // namespace foveal
