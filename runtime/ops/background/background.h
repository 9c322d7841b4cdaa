#pragma once

#include <array>

#include "runtime/core/call.h"

namespace foveal {

// Equal cells in the middle of an image, which leave less than one cell's length of each axis over.
struct CellGrid {
  Dims cells, pitch, first;  // Along z, y and x.

  // Checks `size.size()` sizes, for an image or a volume of that size.
  CellGrid(const char* name, const int64_t* wanted, const Dims& size);

  int neighbourhood() const { return cells[0] > 1 ? 27 : 9; }
  // The most elements that one image takes in a buffer that is not of its own size.
  int64_t cost() const { return cells.product() * neighbourhood(); }
};

// `volumes` is (n, z, y, x), of a `read_type`, and not empty. `output` is dense, and of their real
// type.
void find_background(Call& call, const View& volumes, const CellGrid& grid, const View& output);

}  // namespace foveal
