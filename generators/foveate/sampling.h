// What both modes of foveate share: gazes, and bilinear lookups in a pyramid.
#pragma once

#include <Halide.h>

#include <array>
#include <utility>
#include <vector>

#include "generators/common/float_bits.h"
#include "generators/common/layout.h"
#include "generators/common/missing.h"

namespace foveal {

// The weight that linear interpolation gives a pixel at this distance.
inline Halide::Expr share_at(const Halide::Expr& distance) {
  return Halide::max(1.0f - float_of(bits_of(distance) & kMagnitudeMask), 0.0f);
}

struct Sampling {
  struct Request {
    std::vector<Halide::ImageParam> levels;  // Those past the count are never read.
    Halide::ImageParam gazes;
    Halide::Expr level_count, laplacian;
    std::array<Halide::Expr, 2> patch;  // Width, then height.
    Halide::Expr blank_unused;          // A gaze of radius 0 gives zeros: spot's unused rows.
    int channels_together;              // The channel count is a multiple of this.
    bool zeroes_missing;                // In level 0.
  };

  // Gaze k of image n. Along each axis a patch pixel is sampled at a few positions, its spots.
  Halide::Var x{"x"}, y{"y"}, c{"c"}, k{"k"}, n{"n"}, pixel{"pixel"}, spot{"spot"}, level{"level"};
  // Per axis, x first: {the lower of two pixels in a level, the upper one's share}.
  std::array<Halide::Func, 2> lookup{Halide::Func("lookup_x"), Halide::Func("lookup_y")};
  Halide::Func plan{"plan"}, total{"total"}, output{"patches"};
  Request request;
  int spots;

 protected:
  using Expr = Halide::Expr;
  enum Field : uint8_t { kX, kY, kSigma, kRadius, kSpread };

  Sampling(Request request, int spots) : request(std::move(request)), spots(spots) {}

  int most_levels() const { return static_cast<int>(request.levels.size()); }
  Expr extent(int l, int axis) const { return request.levels[l].dim(axis).extent(); }
  Expr side_at(const Expr& l, int axis) const {
    return Halide::max(extent(0, axis) >> Halide::cast<uint32_t>(l), 1);
  }
  // Tables end at the last level.
  Expr in_table(int l) const { return Halide::min(l, request.level_count - 1); }

  // A value that is not finite is replaced, so that it cannot steer a read.
  Expr parameter(int field) const {
    const Expr bits = bits_of(request.gazes(field, k, n));
    return float_of(Halide::select(is_finite_bits(bits), bits, 0));
  }

  Expr at_least(int field, double bound) const {
    return Halide::max(Halide::cast<double>(parameter(field)), real(bound));
  }

  // `offset` is from the gaze's centre, in pixels of level 0. In double, the error of a position
  // does not grow with the image.
  void define_lookup(int axis, const Expr& offset) {
    using Halide::cast;
    const Expr side = cast<double>(side_at(level, axis));
    const Expr position = cast<double>(parameter(axis)) + offset;
    const Expr at = Halide::clamp(position * (side / cast<double>(extent(0, axis))) - real(0.5),
                                  real(0), side - 1);
    lookup[axis](pixel, spot, level, k, n) = {cast<int>(at), cast<float>(at - Halide::floor(at))};
  }

  // The position lies in the level.
  Expr read(int l, const Expr& column, const Expr& row) const {
    const auto inside = [&](const Expr& at, int axis) {
      return Halide::unsafe_promise_clamped(at, 0, extent(l, axis) - 1);
    };
    const Expr value = request.levels[l](inside(column, 0), inside(row, 1), c, n);
    return l == 0 && request.zeroes_missing ? or_zero(is_present(value), value)
                                            : Halide::cast<float>(value);
  }

  Expr is_finite_gaze() const {
    Expr finite = Halide::Internal::const_true();
    for (int field = kX; field <= kSpread; ++field) {
      finite = finite && is_finite_bits(bits_of(request.gazes(field, k, n)));
    }
    return finite;
  }

  // Of warped patches: the width of the bell over the levels.
  Expr spread() const { return Halide::clamp(parameter(kSpread), 1e-3f, 1e9f); }

  // {the first level with any weight, the one after the last}, given the range of the detail.
  std::array<Expr, 2> levels_read(const Expr& finest, const Expr& coarsest) const {
    // Further than this from a sample, a level weighs under 1e-8 of the nearest one.
    const Expr reach = Halide::min(Halide::sqrt(38 * spread() * spread() + 0.25f), 4.0f);
    const Expr end = Halide::min(Halide::cast<int>(coarsest + reach) + 1, request.level_count);
    // Each coarser plane of a Laplacian pyramid is part of the levels before it.
    return {Halide::cast<int>(Halide::max(finest - reach + 1, 0.0f)),
            Halide::select(request.laplacian, request.level_count, end)};
  }

  // Of patched ones: the fractional level, and the offset of `at` in a crop of level l.
  Expr shorter_side() const {
    return Halide::cast<double>(Halide::min(extent(0, 0), extent(0, 1)));
  }
  Expr depth() const {
    return Halide::cast<double>(request.level_count - 1) *
           Halide::min(at_least(kRadius, 1e-6) / shorter_side(), real(1));
  }
  Expr offset_in_crop(int axis, const Expr& at, const Expr& l) const {
    using Halide::cast;
    const Expr pitch = cast<double>(extent(0, axis)) / cast<double>(side_at(l, axis));
    return cast<double>(2 * at + 1 - request.patch[axis]) / 2 * pitch;
  }

  // A pixel of gaze k whose samples add up to `sum`.
  Expr finished(const Expr& sum) const {
    const Expr blank = request.blank_unused && bits_of(request.gazes(int{kRadius}, k, n)) == 0;
    return float_of(Halide::select(blank, 0, is_finite_gaze(), bits_of(sum), kNanBits));
  }

  void define_output() { output(x, y, c, k, n) = finished(total(x, y, c, k, n)); }
};

}  // namespace foveal
