// The gradient of foveate with respect to its gazes. Sums run in a fixed order.
//
// A point is a sample in one quarter of the patch, together with its three mirror images: x is its
// column, y the half of its pixel's row, and `sample` its row in that pixel, or else its crop.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "generators/backward/samples.h"
#include "generators/common/knobs.h"
#include "generators/common/limit.h"

namespace foveal {

struct GazeGradient : Samples {
  static constexpr int kStripRows = 4;
  static constexpr int kPairFields = 4;  // One is unused, so that they are a vector.

  // One level's part in a point.
  struct Visit {
    Halide::RDom once{0, 2};  // One step if the level is read. Halide would dissolve a loop of one.
    std::array<Halide::Func, 2> around{Halide::Func("around_x"),
                                       Halide::Func("around_y")};  // Pairs.
    Halide::Func corner{"corner"};  // A source pixel, times the gradient, over a group of channels.
    Halide::Func surface{"surface"};  // {the interpolation of those, its two slopes}
  };

  Halide::Var sample{"sample"}, group{"group"}, strip{"strip"}, field{"field"}, side_x{"side_x"},
      side_y{"side_y"}, right{"right"}, below{"below"};
  // As `lookup`, but never at the last pixel. The fields are the lower pixel, and as bits the upper
  // one's share and its slope.
  std::array<Halide::Func, 2> pair{Halide::Func("pair_x"), Halide::Func("pair_y")};
  Halide::Func given{"given"};    // The gradient of a point's pixels.
  Halide::Func detail{"detail"};  // {the level of detail, its derivatives as in `stretch`}
  Halide::Func blend{"blend"};    // Sums over the levels.
  // The five gradients, but for factors of the gaze: over a strip's column, and over all rows.
  Halide::Func part{"part"}, column{"column"};
  Halide::RDom in_strip;  // A sample and a row.
  std::vector<Visit> visits;

  // With `is_wide`, every level has at least two columns.
  GazeGradient(const Request& asked, const Halide::ImageParam& gradient, bool is_warped,
               bool is_wide, const FastMath& math)
      : Samples(asked, is_warped, true, math), is_wide_(is_wide) {
    for (int axis = 0; axis < 2; ++axis) define_pair(axis);
    // The middle of an odd patch is its own mirror image, and counts once.
    const auto repeats = [&](int axis, const Expr& side) {
      return side == 0 && in_patch(axis, 0) == in_patch(axis, 1);
    };
    given(at_point({c, side_x, side_y})) = Halide::select(
        repeats(0, side_x) || repeats(1, side_y), 0.0f,
        gradient(in_patch(0, side_x), in_patch(1, side_y), group * together() + c, k, n));
    if (is_warped) define_detail();
    blend(at_point({})) = Halide::Tuple(std::vector<Expr>(kSums, 0.0f));
    for (int l = most_levels() - 1; l >= 0; --l) add_level(l);
    define_part();
    define_output(gradient.dim(2).extent() / together());
  }

 private:
  // Of `blend`. The first five are of one level, over the mirror images: the value, and its slopes
  // on either side. Then come their means under the bell, and other sums under it.
  enum : uint8_t {
    kValue,
    kSlopeLeft,
    kSlopeRight,
    kSlopeAbove,
    kSlopeBelow,
    kMeans,
    kWeight = 2 * kMeans,
    kSteps,
    kExcess,
    kValueSteps,
    kValueExcess,
    kSums
  };

  int together() const { return request.channels_together; }
  std::vector<Expr> at_point(std::vector<Expr> first) const {
    first.insert(first.end(), {x, y, sample, group, k, n});
    return first;
  }

  Expr half_along(int axis) const { return axis == 0 ? x / density : Expr(y); }
  Expr in_patch(int axis, const Expr& side) const {
    return Halide::unsafe_promise_clamped(mirrored(axis, half_along(axis), side), 0,
                                          request.patch[axis] - 1);
  }
  // All the samples of a pixel that is not subsampled lie at its centre.
  Expr spot_along(int axis) const {
    if (!is_warped) return sample;
    const Expr own = 1 + (axis == 0 ? x % density : Expr(sample));
    return Halide::select(is_subsampled(half_along(0), y), own, 0);
  }
  Halide::Tuple stretched(int axis) const {
    return stretch[axis](spot_along(axis), half_along(axis), k, n);
  }
  Expr samples_in_row() const {
    return is_warped ? Halide::select(is_subsampled(halves(0) - 1, y), density, 1) : 2;
  }

  // Beyond either edge a level is flat.
  void define_pair(int axis) {
    const Halide::Tuple at = lookup[axis](pixel, spot, level, k, n);
    const Expr side = side_at(level, axis), lower = Halide::min(Halide::max(side - 2, 0), at[0]);
    const Expr is_inside = (at[0] > 0 || at[1] > 0) && at[0] < side - 1;
    const Expr slope = Halide::select(is_inside, narrow(side) / narrow(extent(0, axis)), 0.0f);
    pair[axis](field, spot, pixel, level, k, n) =
        Halide::mux(field, {lower, bits_of(at[1] + narrow(at[0] - lower)), bits_of(slope), 0});
  }

  void define_detail() {
    using Halide::select;
    constexpr auto kLog2E = static_cast<float>(M_LOG2E);
    const Halide::Tuple across = stretched(0), down = stretched(1);
    const Expr is_radial = by_distance(across, down) > Halide::max(across[kScale], down[kScale]);
    const Expr radial = kLog2E / 2 * (across[kSquareByRadius] + down[kSquareByRadius]) *
                        fast.reciprocal(Halide::max(across[kSquare] + down[kSquare], 1.0f));
    const Expr by_radius = select(is_radial, radial, across[kScale] > down[kScale],
                                  across[kScaleByRadius], down[kScaleByRadius]);
    const Expr own = level_of_detail(across, down);
    const Expr is_free = own > 0 && own < narrow(last_level());
    detail(at_point({})) = {own, select(is_free, select(is_radial, 0.0f, kLog2E) - by_radius, 0.0f),
                            select(is_free, by_radius, 0.0f)};
  }

  Visit visit(int l) const {
    Visit v;
    limit(v.once, v.once.x, Halide::select(is_read(l), 1, 0));
    for (int axis = 0; axis < 2; ++axis) {
      v.around[axis](at_point({field, side_x})) =
          pair[axis](field, spot_along(axis), 2 * half_along(axis) + side_x, in_table(l), k, n);
    }
    const auto around = [&](int axis) {
      const auto own = [&](int which) -> Expr {
        return v.around[axis](at_point({which, axis == 0 ? side_x : side_y}));
      };
      return Halide::Tuple(own(0), float_of(own(1)), float_of(own(2)));
    };
    const auto source = [&](int axis, const Expr& step) {
      return around(axis)[0] +
             step * (is_wide_ && axis == 0 ? 1 : Halide::min(extent(l, axis) - 1, 1));
    };
    Expr sum = 0.0f;
    for (int channel = 0; channel < together(); ++channel) {
      sum += given(at_point({channel, side_x, side_y})) *
             Halide::Internal::substitute(c.name(), group * together() + channel,
                                          read(l, source(0, right), source(1, below)));
    }
    v.corner(at_point({right, below, side_x, side_y})) = sum;

    const auto corner = [&](int across, int down) -> Expr {
      return v.corner(at_point({across, down, side_x, side_y}));
    };
    const Expr across = around(0)[1], down = around(1)[1];
    const Expr along_top = corner(1, 0) - corner(0, 0), left = corner(0, 1) - corner(0, 0);
    const Expr twist = corner(1, 1) - corner(0, 1) - along_top, drop = left + across * twist;
    v.surface(at_point({side_x, side_y})) = {corner(0, 0) + across * along_top + down * drop,
                                             (along_top + down * twist) * around(0)[2],
                                             drop * around(1)[2]};
    return v;
  }

  // Coarsest first, as a Laplacian level is the sum of the planes from it on.
  void add_level(int l) {
    const Visit& v = visits.emplace_back(visit(l));
    Halide::Tuple next = blend(at_point({}));
    for (int i = 0; i < kMeans; ++i) next[i] = Halide::select(request.laplacian, next[i], 0.0f);
    for (int sides = 0; sides < 4; ++sides) {
      const Halide::Tuple own = v.surface(at_point({sides % 2, sides / 2}));
      next[kValue] += own[0];
      next[kSlopeLeft + sides % 2] += own[1];
      next[kSlopeAbove + sides / 2] += own[2];
    }
    const Bell bell =
        is_warped ? bell_at(l, detail(at_point({}))[0])
                  : Bell{0.0f, 0.0f, Halide::select(level_of_crop(sample) == l, 1.0f, 0.0f)};
    for (int i = 0; i < kMeans; ++i) next[kMeans + i] += bell.height * next[i];
    next[kWeight] += bell.height + 0.0f * narrow(v.once.x);
    next[kSteps] += bell.height * bell.steps;
    next[kExcess] += bell.height * bell.excess;
    next[kValueSteps] += bell.height * bell.steps * next[kValue];
    next[kValueExcess] += bell.height * bell.excess * next[kValue];
    blend(at_point({})) = next;
  }

  // What a point gives to x, y, sigma, radius and lod_sigma.
  std::vector<Expr> terms() const {
    const Halide::Tuple sums = blend(at_point({}));
    const auto mean = [&](int which) { return sums[kMeans + which]; };
    const Expr of_x = mean(kSlopeLeft) + mean(kSlopeRight);
    const Expr of_y = mean(kSlopeAbove) + mean(kSlopeBelow);
    if (!is_warped) {
      return {share_of_crop(sample) * of_x, share_of_crop(sample) * of_y, 0.0f,
              narrow(2 * sample - 1) * mean(kValue), 0.0f};
    }
    const Expr normaliser = fast.reciprocal(sums[kWeight]), value = mean(kValue) * normaliser;
    const Expr share = Halide::select(samples_in_row() == 1, 1.0f / 4, 1.0f / 16) * normaliser;
    const Expr of_detail =
        (sums[kValueSteps] - value * sums[kSteps]) * plan(k, n)[2] * static_cast<float>(-2 * M_LN2);
    const auto through = [&](int offset, int own) {
      return share * ((mean(kSlopeRight) - mean(kSlopeLeft)) * stretched(0)[offset] +
                      (mean(kSlopeBelow) - mean(kSlopeAbove)) * stretched(1)[offset] +
                      of_detail * detail(at_point({}))[own]);
    };
    return {share * of_x, share * of_y, through(kOffsetBySigma, 1), through(kOffsetByRadius, 2),
            share * (sums[kValueExcess] - value * sums[kExcess])};
  }

  void define_part() {
    in_strip = Halide::RDom(0, is_warped ? density : 2, 0, kStripRows, "in_strip");
    const Expr row = Halide::min(strip * kStripRows + in_strip.y, halves(1) - 1);
    const auto here = [&](const Expr& value) {
      return Halide::Internal::substitute({{y.name(), row}, {sample.name(), in_strip.x}}, value);
    };
    limit(in_strip, in_strip.y, halves(1) - strip * kStripRows);
    limit(in_strip, in_strip.x, here(samples_in_row()));
    std::vector<Expr> sums = terms();
    const std::vector<Halide::Var> axes{x, strip, group, k, n};
    part(axes) = Halide::Tuple(std::vector<Expr>(sums.size(), 0.0f));
    for (int i = kX; i <= kSpread; ++i) sums[i] = part(axes)[i] + here(sums[i]);
    part(axes) = Halide::Tuple(sums);
  }

  void define_output(const Expr& groups) {
    using Halide::select;
    const Halide::RDom parts(0, (halves(1) + kStripRows - 1) / kStripRows, 0, groups);
    std::vector<Expr> sums(kSpread + 1, real(0));
    column(x, k, n) = Halide::Tuple(sums);
    for (int i = kX; i <= kSpread; ++i)
      sums[i] = column(x, k, n)[i] + wide(part(x, parts.x, parts.y, k, n)[i]);
    column(x, k, n) = Halide::Tuple(sums);
    const Halide::RDom all(0, density * halves(0));
    total(field, k, n) = real(0);
    total(field, k, n) += Halide::mux(field, Halide::Tuple(column(all, k, n)));

    // A parameter under its least value has no effect.
    const auto unless_held = [&](int which, float least, const Expr& factor) {
      return select(parameter(which) < least, real(0), factor);
    };
    const Expr deepening = select(wide(parameter(kRadius)) < shorter_side(),
                                  wide(last_level()) / shorter_side(), real(0));
    const Expr width = wide(spread());
    const Expr factor = Halide::mux(
        field, {real(1), real(1), unless_held(kSigma, kLeast, 1 / at_least(kSigma, 1e-3)),
                is_warped ? unless_held(kRadius, kLeast, 1 / at_least(kRadius, 1e-3))
                          : unless_held(kRadius, 1e-6f, deepening),
                unless_held(kSpread, kLeast, 1 / (width * width * width))});
    output(field, k, n) =
        float_of(select(is_finite_gaze(), bits_of(narrow(total(field, k, n) * factor)), kNanBits));
  }

  bool is_wide_;
};

void schedule_cpu(GazeGradient& p, const Knobs& knobs);
void schedule_gpu(GazeGradient& p, const Knobs& knobs);

}  // namespace foveal
