// The steps of a background between its medians, which are the quantile kernel's. Two axes are
// three with a depth of 1.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"

namespace foveal {

// Each cell's pixels in a row, with NaN for all that are missing.
struct Cells {
  Halide::Var x{"x"}, y{"y"}, z{"z"}, cell_x{"cell_x"}, cell_y{"cell_y"}, cell_z{"cell_z"}, n{"n"};
  Halide::Func output{"cells"};
  Halide::Expr has_dense_rows;

  // `cells` has the output's axes.
  explicit Cells(const Halide::ImageParam& cells) : has_dense_rows(cells.dim(0).stride() == 1) {
    const Halide::Expr value = cells(x, y, z, cell_x, cell_y, cell_z, n);
    output(x, y, z, cell_x, cell_y, cell_z, n) =
        value.type().is_float() ? or_nan(is_present(value), value) : value;
  }
};

// The values whose median a cell takes: its own and its neighbours', with NaN for those to leave
// out. The first 9 lie in its own plane.
//
// On a slope the median is the cell's own only while the neighbours come in opposite pairs. So one
// that is absent is extrapolated from the two cells opposite, and a neighbour that then still has
// no partner is left out, unless the cell has no value itself.
struct Neighbours {
  Halide::Var x{"x"}, y{"y"}, z{"z"}, n{"n"}, which{"which"};
  Halide::Func output{"neighbours"};

  explicit Neighbours(const Halide::ImageParam& grid) {
    using Halide::Expr;
    const std::array<Expr, 3> own{x, y, z};
    const std::array<Expr, 3> way{which % 3 - 1, which / 3 % 3 - 1, (which / 9 + 1) % 3 - 1};
    const auto at = [&](int steps) {
      std::vector<Expr> place;
      Expr is_inside = Halide::Internal::const_true();
      for (int axis = 0; axis < 3; ++axis) {
        const Expr index = own.at(axis) + steps * way.at(axis);
        place.push_back(Halide::clamp(index, 0, grid.dim(axis).extent() - 1));
        is_inside = is_inside && place.back() == index;
      }
      place.push_back(n);
      return or_nan(is_inside, grid(place));
    };
    const auto neighbour = [&](int side) {
      const Expr gap = Halide::strict_float(at(-side) - at(-2 * side));
      const Expr guess = at(-side) + 2 * gap;
      const Expr can_guess = is_present(at(-side)) && is_present(at(-2 * side));
      return either(is_present(at(side)), at(side), or_nan(can_guess && is_present(guess), guess));
    };
    output(x, y, z, n, which) =
        or_nan(is_present(neighbour(-1)) || !is_present(at(0)), neighbour(1));
  }
};

// Linear between the cells' centres, and beyond the outermost.
struct Surface {
  struct Axis {
    Halide::Expr first, pitch;  // The first cell's first pixel, and each cell's size.
  };

  Halide::Var x{"x"}, y{"y"}, z{"z"}, n{"n"};
  // Per axis, for each pixel: {the cell before it, the next one's share}.
  std::array<Halide::Func, 3> places{Halide::Func("place_x"), Halide::Func("place_y"),
                                     Halide::Func("place_z")};
  Halide::Func wider{"wider"}, output{"surface"};

  // A cell without a value takes its image's `fallback`.
  Surface(const Halide::ImageParam& grid, const Halide::ImageParam& fallback,
          const std::array<Axis, 3>& axes) {
    using Halide::Expr;
    const auto last = [&](int axis) { return grid.dim(axis).extent() - 1; };
    const auto typed = [&](const Expr& number) { return Halide::cast(grid.type(), number); };
    for (int axis = 0; axis < 3; ++axis) {
      const auto& [first, pitch] = axes.at(axis);
      const Expr cell =
          Halide::clamp((x - first - pitch / 2) / pitch, 0, Halide::max(last(axis) - 1, 0));
      places.at(axis)(x) = {
          cell, (typed(x - first - cell * pitch) - typed(pitch - 1) / 2) / typed(pitch)};
    }
    const auto between = [&](int axis, const Expr& pixel, auto at) {
      const Halide::Tuple place = places.at(axis)(pixel);
      const Expr cell = Halide::unsafe_promise_clamped(place[0], 0, last(axis));
      return at(cell) + place[1] * (at(Halide::min(cell + 1, last(axis))) - at(cell));
    };
    wider(x, y, z, n) = between(0, x, [&](const Expr& cell) {
      const Expr value = grid(cell, y, z, n);
      return either(is_present(value), value, fallback(n));
    });
    output(x, y, z, n) = between(2, z, [&](const Expr& plane) {
      return between(1, y, [&](const Expr& row) -> Expr { return wider(x, row, plane, n); });
    });
  }
};

void schedule_cpu(Cells& p, const Knobs& knobs);
void schedule_gpu(Cells& p, const Knobs& knobs);
void schedule_cpu(Neighbours& p, const Knobs& knobs);
void schedule_gpu(Neighbours& p, const Knobs& knobs);
void schedule_cpu(Surface& p, const Knobs& knobs);
void schedule_gpu(Surface& p, const Knobs& knobs);

}  // namespace foveal
