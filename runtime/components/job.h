// What the union-find stage is asked for, beside the mask and the counts that Halide passes it.
// The same on the CPU and the GPU. A null pointer is an output that nobody wants.
#pragma once

#include <cstdint>

#ifdef __CUDACC__
#define FOVEAL_ANY_DEVICE __host__ __device__
#else
#define FOVEAL_ANY_DEVICE
#endif

namespace foveal {

class Call;

// Columns of `rows` entries per image. A centroid's slots hold integer sums until the end.
struct Table {
  int64_t rows = 0;
  int32_t* area = nullptr;
  int32_t* bbox = nullptr;
  double* centroid = nullptr;
  int32_t* first = nullptr;

  FOVEAL_ANY_DEVICE bool wanted() const {
    return rows > 0 &&
           (area != nullptr || bbox != nullptr || centroid != nullptr || first != nullptr);
  }

  FOVEAL_ANY_DEVICE Table of_image(int64_t image) const {
    const int64_t row = image * rows;
    return {rows, area != nullptr ? area + row : nullptr,
            bbox != nullptr ? bbox + 4 * row : nullptr,
            centroid != nullptr ? centroid + 2 * row : nullptr,
            first != nullptr ? first + row : nullptr};
  }

  // A negative `from` clears the row. `source` has at least this table's columns.
  FOVEAL_ANY_DEVICE void copy_row(int64_t to, const Table& source, int64_t from) const {
    const bool used = from >= 0;
    if (area != nullptr) area[to] = used ? source.area[from] : 0;
    if (first != nullptr) first[to] = used ? source.first[from] : 0;
    for (int i = 0; bbox != nullptr && i < 4; ++i) {
      bbox[4 * to + i] = used ? source.bbox[4 * from + i] : 0;
    }
    for (int i = 0; centroid != nullptr && i < 2; ++i) {
      centroid[2 * to + i] = used ? source.centroid[2 * from + i] : 0;
    }
  }
};

// Which pixels join, and which components stay.
struct Rules {
  bool diagonals = true;
  bool compact = true;
  bool clear_border = false;
  int32_t min_area = 1;  // At least 1.
  int32_t max_area = INT32_MAX;

  FOVEAL_ANY_DEVICE bool filters() const {
    return clear_border || min_area > 1 || max_area < INT32_MAX;
  }
  FOVEAL_ANY_DEVICE bool keeps(int32_t area) const { return area >= min_area && area <= max_area; }
};

struct ComponentJob {
  Call* call = nullptr;
  int32_t height = 0, width = 0;
  Rules rules;
  int32_t* labels = nullptr;
  Table table;
  // The largest components, largest first, whether or not `table` has room for them.
  Table chosen;
  int32_t* chosen_labels = nullptr;

  bool chooses() const { return chosen.wanted() || (chosen.rows > 0 && chosen_labels != nullptr); }
};

// A mask holds pixel x of a row in bit x % 8 of byte x / 8. Rows are padded with zeros to this.
constexpr int64_t mask_row_bytes(int64_t width) { return (width + 63) / 64 * 8; }

}  // namespace foveal
