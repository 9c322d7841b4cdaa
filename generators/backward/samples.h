// The samples of a patch, and how their places and levels of detail move with the gaze.
#pragma once

#include <Halide.h>

#include <array>
#include <cmath>

#include "generators/foveate/fast_math.h"
#include "generators/foveate/sampling.h"
#include "generators/foveate/warp.h"

namespace foveal {

// A warped pixel's spot 0 is its centre, and 1 to 4 are its subsamples. A patched pixel's two spots
// are its places in the two crops.
struct Samples : Sampling {
  // Of `stretch`: the fields of warp_at, and derivatives by sigma or by the logarithm of the
  // radius.
  enum : uint8_t {
    kOffset,
    kSquare,
    kScale,
    kOffsetBySigma,
    kOffsetByLog,
    kSquareByLog,
    kScaleByLog
  };

  std::array<Halide::Func, 2> stretch{Halide::Func("stretch_x"), Halide::Func("stretch_y")};
  bool is_warped;

 protected:
  static constexpr float kLeast = 1e-3f;

  Samples(const Request& given, bool is_warped, const FastMath& math)
      : Sampling(given, is_warped ? 5 : 2), is_warped(is_warped), math_(math) {
    for (int axis = 0; axis < 2; ++axis) {
      if (is_warped) {
        define_stretch(axis);
        define_lookup(axis, stretch[axis](pixel, spot, k, n)[kOffset]);
      } else {
        const Expr pitch = wide(extent(0, axis)) / wide(side_at(level_of_crop(spot), axis));
        define_lookup(axis, wide(2 * pixel + 1 - request.patch[axis]) / 2 * pitch);
      }
    }
  }

  static Expr wide(const Expr& value) { return Halide::cast<double>(value); }
  static Expr narrow(const Expr& value) { return Halide::cast<float>(value); }

  Expr is_finite_gaze() const {
    Expr finite = Halide::Internal::const_true();
    for (int field = kX; field <= kSpread; ++field) {
      finite = finite && is_finite_bits(bits_of(request.gazes(field, k, n)));
    }
    return finite;
  }

  Expr last_level() const { return request.level_count - 1; }
  Expr shorter_side() const { return wide(Halide::min(extent(0, 0), extent(0, 1))); }
  Expr depth() const {
    return wide(last_level()) * Halide::min(at_least(kRadius, 1e-6) / shorter_side(), real(1));
  }
  Expr level_of_crop(const Expr& crop) const {
    return Halide::clamp(Halide::cast<int>(depth()) + crop, 0, last_level());
  }
  Expr share_of_crop(const Expr& crop) const {
    const Expr coarser = narrow(depth() - Halide::floor(depth()));
    return Halide::select(crop == 0, 1.0f - coarser, coarser);
  }

  Expr spread() const { return Halide::clamp(parameter(kSpread), kLeast, 1e9f); }
  Expr is_subsampled(const Expr& column, const Expr& row) const {
    return Halide::max(stretch[0](column, 0, k, n)[kScale], stretch[1](row, 0, k, n)[kScale]) > 0;
  }
  Expr by_distance(const Halide::Tuple& across, const Halide::Tuple& down) const {
    return math_.log2(Halide::max(across[kSquare] + down[kSquare], 1.0f)) / 2;
  }
  Expr level_of_detail(const Halide::Tuple& across, const Halide::Tuple& down) const {
    const Expr most = Halide::max(by_distance(across, down), across[kScale], down[kScale]);
    return Halide::clamp(most, 0.0f, narrow(last_level()));
  }

  // Level l's place under the bell at `detail`. All is relative to the nearest level, so that a
  // narrow bell neither underflows nor cancels.
  struct Bell {
    Expr steps, excess, height;  // `excess` is of the squared distance.
  };
  Bell bell_at(const Expr& l, const Expr& detail) const {
    const Expr nearest = Halide::floor(detail + 0.5f), steps = narrow(l) - nearest;
    const Expr excess = Halide::max(steps * (steps + 2 * (nearest - detail)), 0.0f);
    const Expr factor = static_cast<float>(-M_LOG2E / 2) / (spread() * spread());
    const Expr has_weight = Halide::abs(narrow(l) - Halide::floor(detail)) < 3.5f &&
                            excess * factor > -27.0f;  // As the forward pass reads no other.
    return {steps, excess, Halide::select(has_weight, math_.exp2(excess * factor), 0.0f)};
  }

 private:
  void define_stretch(int axis) {
    constexpr double kStep = 1e-6;  // In double, a difference is right to more digits than a float.
    const Expr at =
        4 * (2 * pixel + 1 - request.patch[axis]) + Halide::select(spot == 0, 0, 2 * spot - 5);
    const Expr distance = wide(Halide::max(at, -at)) / 8;
    const Expr half = wide(Halide::max(request.patch[0], request.patch[1], 2)) / 2;
    const Expr sigma = at_least(kSigma, 1e-3), radius = at_least(kRadius, 1e-3);
    const Halide::Tuple here = exact_warp_at(distance, half, sigma, radius);
    const Halide::Tuple next = exact_warp_at(distance, half, sigma, radius * real(1 + kStep));
    const auto by_log = [&](int field) { return (next[field] - here[field]) / real(kStep); };
    const Expr sign = wide(Halide::select(at < 0, -1, 1));
    // The offset is sigma times a function of radius / sigma.
    stretch[axis](pixel, spot, k, n) = {
        sign * here[kOffset],           narrow(here[kSquare]),
        narrow(here[kScale]),           narrow(sign * (here[kOffset] - by_log(kOffset)) / sigma),
        narrow(sign * by_log(kOffset)), narrow(by_log(kSquare)),
        narrow(by_log(kScale))};
  }

  FastMath math_;
};

}  // namespace foveal
