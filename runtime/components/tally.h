// A row of the table while its component's pixels are still being added.
#pragma once

#include "runtime/components/job.h"

namespace foveal {

// The statistics of some pixels. The default holds none.
struct Tally {
  int32_t area = 0;
  int32_t top = INT32_MAX, left = INT32_MAX, bottom = 0, right = 0;
  int32_t first = INT32_MAX;
  int64_t sum_y = 0, sum_x = 0;

  FOVEAL_ANY_DEVICE static Tally of_run(int32_t y, int32_t left, int32_t right, int32_t width) {
    const int64_t length = right - left;
    return {right - left, y,
            left,         y + 1,
            right,        y * width + left,
            y * length,   (int64_t{left} + right - 1) * length / 2};
  }

  // Columns that the table lacks keep their defaults.
  FOVEAL_ANY_DEVICE static Tally load(const Table& table, int64_t row) {
    Tally tally;
    if (table.area != nullptr) tally.area = table.area[row];
    if (table.first != nullptr) tally.first = table.first[row];
    if (table.bbox != nullptr) {
      const int32_t* box = table.bbox + 4 * row;
      tally.top = box[0], tally.left = box[1], tally.bottom = box[2], tally.right = box[3];
    }
    if (table.centroid != nullptr) {
      const auto* sums = reinterpret_cast<const Sum*>(table.centroid + 2 * row);
      tally.sum_y = sums[0], tally.sum_x = sums[1];
    }
    return tally;
  }

  FOVEAL_ANY_DEVICE void store(const Table& table, int64_t row) const {
    store_integers(table, row);
    if (table.centroid == nullptr) return;
    auto* sums = reinterpret_cast<Sum*>(table.centroid + 2 * row);
    sums[0] = sum_y, sums[1] = sum_x;
  }

  // For a whole component.
  FOVEAL_ANY_DEVICE void store_final(const Table& table, int64_t row) const {
    store_integers(table, row);
    if (table.centroid == nullptr) return;
    table.centroid[2 * row] = static_cast<double>(sum_y) / area;
    table.centroid[2 * row + 1] = static_cast<double>(sum_x) / area;
  }

  FOVEAL_ANY_DEVICE Tally operator+(const Tally& other) const {
    const auto least = [](int32_t a, int32_t b) { return a < b ? a : b; };
    const auto most = [](int32_t a, int32_t b) { return a > b ? a : b; };
    return {area + other.area,          least(top, other.top),    least(left, other.left),
            most(bottom, other.bottom), most(right, other.right), least(first, other.first),
            sum_y + other.sum_y,        sum_x + other.sum_x};
  }

 private:
  using Sum __attribute__((may_alias)) = int64_t;

  FOVEAL_ANY_DEVICE void store_integers(const Table& table, int64_t row) const {
    if (table.area != nullptr) table.area[row] = area;
    if (table.first != nullptr) table.first[row] = first;
    if (table.bbox == nullptr) return;
    int32_t* box = table.bbox + 4 * row;
    box[0] = top, box[1] = left, box[2] = bottom, box[3] = right;
  }
};

}  // namespace foveal
