// The samples of a patch, and how their places and levels of detail move with the gaze.
#pragma once

#include <Halide.h>

#include <array>
#include <cmath>
#include <vector>

#include "generators/foveate/fast_math.h"
#include "generators/foveate/sampling.h"
#include "generators/foveate/warp.h"

namespace foveal {

// A warped pixel's spot 0 is its centre, and 1 to 4 are its subsamples, from the patch's middle
// outwards. So a pixel's mirror images have its weights, which go by its `half`: its number from
// the middle on. In `lookup` the two sides take turns. A patched pixel's two spots are its places
// in the two crops.
//
// `plan` is {the first level with any weight, the one after the last, the bell's factor of a
// squared distance}.
struct Samples : Sampling {
  // Of `stretch`: the fields of warp_at, and derivatives by the logarithm of sigma or the radius.
  enum : uint8_t {
    kOffset,
    kSquare,
    kScale,
    kOffsetBySigma,
    kOffsetByRadius,
    kSquareByRadius,
    kScaleByRadius
  };

  Halide::Var half{"half"}, kind{"kind"};
  // What `stretch` reads. Both axes have one table, or two kinds if just one has a middle pixel.
  Halide::Func warp{"warp"};
  std::array<Halide::Func, 2> stretch{Halide::Func("stretch_x"), Halide::Func("stretch_y")};
  bool is_warped;
  int density;  // Samples along a pixel.

 protected:
  static constexpr float kLeast = 1e-3f;

  Samples(const Request& given, bool is_warped, bool has_derivatives, const FastMath& math)
      : Sampling(given, is_warped ? 5 : 2),
        is_warped(is_warped),
        density(is_warped ? 4 : 1),
        fast(math) {
    if (is_warped) define_warp(has_derivatives);
    for (int axis = 0; axis < 2; ++axis) {
      if (is_warped) {
        const Expr own = axis == 0 ? 0 : (request.patch[0] + request.patch[1]) % 2;
        stretch[axis](spot, half, k, n) = warp(spot, half, own, k, n);
        const Expr offset = stretch[axis](spot, pixel / 2, k, n)[kOffset];
        define_lookup(axis, Halide::select(pixel % 2 == 0, -offset, offset));
      } else {
        const Expr at = mirrored(axis, pixel / 2, pixel % 2);
        define_lookup(axis, offset_in_crop(axis, at, level_of_crop(spot)));
      }
    }
    define_plan();
  }

  static Expr wide(const Expr& value) { return Halide::cast<double>(value); }
  static Expr narrow(const Expr& value) { return Halide::cast<float>(value); }

  Expr halves(int axis) const { return (request.patch[axis] + 1) / 2; }
  Expr mirrored(int axis, const Expr& own_half, const Expr& side) const {
    const Expr upper = request.patch[axis] / 2 + own_half;
    return Halide::select(side == 0, request.patch[axis] - 1 - upper, upper);
  }
  Expr half_of(int axis, const Expr& at) const {
    const Expr own = Halide::max(at, request.patch[axis] - 1 - at) - request.patch[axis] / 2;
    return Halide::unsafe_promise_clamped(own, 0, halves(axis) - 1);
  }

  Expr last_level() const { return request.level_count - 1; }
  Expr level_of_crop(const Expr& crop) const {
    return Halide::clamp(Halide::cast<int>(depth()) + crop, 0, last_level());
  }
  Expr share_of_crop(const Expr& crop) const {
    const Expr coarser = narrow(depth() - Halide::floor(depth()));
    return Halide::select(crop == 0, 1.0f - coarser, coarser);
  }
  Expr is_read(const Expr& l) const { return l >= plan(k, n)[0] && l < plan(k, n)[1]; }

  Expr is_subsampled(const Expr& across, const Expr& down) const {
    return Halide::max(stretch[0](0, across, k, n)[kScale], stretch[1](0, down, k, n)[kScale]) > 0;
  }
  Expr by_distance(const Halide::Tuple& across, const Halide::Tuple& down) const {
    return fast.log2(Halide::max(across[kSquare] + down[kSquare], 1.0f)) / 2;
  }
  Expr level_of_detail(const Halide::Tuple& across, const Halide::Tuple& down) const {
    const Expr most = Halide::max(by_distance(across, down), across[kScale], down[kScale]);
    return Halide::min(most, narrow(last_level()));
  }

  // Level l's place under the bell at `detail`. All is relative to the nearest level, so that a
  // narrow bell neither underflows nor cancels.
  struct Bell {
    Expr steps, excess, height;  // `excess` is of the squared distance.
  };
  Bell bell_at(const Expr& l, const Expr& detail) const {
    const Expr nearest = Halide::floor(detail + 0.5f), steps = narrow(l) - nearest;
    const Expr excess = Halide::max(steps * (steps + 2 * (nearest - detail)), 0.0f);
    const Expr exponent = excess * plan(k, n)[2], past = narrow(l) - detail;
    const Expr has_weight = past > -4.0f && past <= 3.0f && exponent > -27.0f;
    return {steps, excess, Halide::select(has_weight, fast.exp2(exponent), 0.0f)};
  }

  FastMath fast;

 private:
  void define_warp(bool has_derivatives) {
    constexpr double kStep = 1e-6;  // In double, a difference is right to more digits than a float.
    const Expr at = 8 * half + 4 * (1 - (request.patch[0] + kind) % 2) +
                    Halide::select(spot == 0, 0, 2 * spot - 5);
    const Expr distance = wide(Halide::max(at, -at)) / 8;
    const Expr rim = wide(Halide::max(request.patch[0], request.patch[1], 2)) / 2;
    const Expr sigma = at_least(kSigma, 1e-3), radius = at_least(kRadius, 1e-3);
    const Halide::Tuple here = exact_warp_at(distance, rim, sigma, radius);
    const Halide::Tuple next = exact_warp_at(distance, rim, sigma, radius * real(1 + kStep));
    const auto by_radius = [&](int field) { return (next[field] - here[field]) * real(1 / kStep); };
    const Expr sign = wide(Halide::select(at < 0, -1, 1));
    // The offset is sigma times a function of radius / sigma.
    std::vector<Expr> fields{sign * here[kOffset],
                             narrow(here[kSquare]),
                             narrow(here[kScale]),
                             narrow(sign * (here[kOffset] - by_radius(kOffset))),
                             narrow(sign * by_radius(kOffset)),
                             narrow(by_radius(kSquare)),
                             narrow(by_radius(kScale))};
    if (!has_derivatives) fields.resize(kOffsetBySigma);
    warp(spot, half, kind, k, n) = Halide::Tuple(fields);
  }

  void define_plan() {
    std::array<Expr, 2> range{
        level_of_crop(0), Halide::select(request.laplacian, last_level(), level_of_crop(1)) + 1};
    if (is_warped) {
      const auto scale = [&](int axis) {
        return Halide::min(stretch[axis](0, 0, k, n)[kScale], stretch[axis](1, 0, k, n)[kScale]);
      };
      const auto outermost = [&](int axis) { return stretch[axis](4, halves(axis) - 1, k, n); };
      range = levels_read(Halide::min(scale(0), scale(1), narrow(last_level())),
                          level_of_detail(outermost(0), outermost(1)));
    }
    plan(k, n) = {range[0], Halide::select(is_finite_gaze(), range[1], 0),
                  static_cast<float>(-M_LOG2E / 2) / (spread() * spread())};
  }
};

}  // namespace foveal
