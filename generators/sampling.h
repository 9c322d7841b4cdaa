// What both modes of foveate share: gazes, and bilinear lookups in a pyramid.
#pragma once

#include <Halide.h>

#include <array>
#include <utility>
#include <vector>

#include "generators/float_bits.h"
#include "generators/layout.h"

namespace foveal {

struct Sampling {
  struct Request {
    std::vector<Halide::ImageParam> levels;  // Those past the count are never read.
    Halide::ImageParam gazes;
    Halide::Expr level_count, laplacian;
    std::array<Halide::Expr, 2> patch;  // Width, then height.
    Halide::Expr blank_unused;          // A gaze of radius 0 gives zeros: spot's unused rows.
    int channels_together;              // The channel count is a multiple of this.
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

  // Between pixel `low` of level l and the next, where read(index) gives a pixel.
  template <typename Read>
  Expr interpolated(int l, int axis, const Expr& low, const Expr& share, Read read) const {
    const Expr last = extent(l, axis) - 1;
    // A neighbour without a share is not read: it may be past the edge, or NaN.
    const Expr high = low + Halide::select(share > 0, 1, 0);
    return read(Halide::unsafe_promise_clamped(low, 0, last)) * (1.0f - share) +
           read(Halide::unsafe_promise_clamped(high, 0, last)) * share;
  }

  Expr along_row(int l, const Expr& row, const Expr& low, const Expr& share) const {
    return interpolated(l, 0, low, share, [&](const Expr& column) {
      return Halide::cast<float>(request.levels[l](column, row, c, n));
    });
  }

  void define_output() {
    Expr finite = Halide::Internal::const_true();
    for (int field = kX; field <= kSpread; ++field) {
      finite = finite && is_finite_bits(bits_of(request.gazes(field, k, n)));
    }
    const Expr blank = request.blank_unused && bits_of(request.gazes(int{kRadius}, k, n)) == 0;
    output(x, y, c, k, n) =
        float_of(Halide::select(blank, 0, finite, bits_of(total(x, y, c, k, n)), kNanBits));
  }
};

}  // namespace foveal
