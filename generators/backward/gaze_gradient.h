// The gradient of foveate with respect to its gazes. Sums run in a fixed order.
//
// A point is a column of a pixel's samples in one quarter of the patch, together with its three
// mirror images: x counts those columns, and y is the half of the pixel's row. In each level its
// samples mostly lie between the same few rows, its slots, and each of those is read once.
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

  // One level's part in a point. The last axis of each domain has one step if the level is read:
  // Halide would dissolve a loop of one step.
  struct Visit {
    Halide::RDom slots{{{0, 8}, {0, 2}, {0, 2}}, "slots"};  // A slot and a side.
    Halide::RDom once{0, 2, "once"};
    // {a slot's value, its slope along x}, times the gradient and over a group of channels.
    Halide::Func line{"line"};
  };

  Halide::Var sample{"sample"}, crop{"crop"}, group{"group"}, strip{"strip"}, field{"field"},
      slot{"slot"}, side_x{"side_x"}, side_y{"side_y"};
  Halide::Func given{"given"};    // The gradient of a point's pixels.
  Halide::Func detail{"detail"};  // {the level of detail, its derivatives as in `stretch`}
  Halide::Func blend{"blend"};    // Sums over the levels.
  // The five gradients, but for factors of the gaze alone: over a strip's column, and over all
  // rows.
  Halide::Func part{"part"}, column{"column"};
  Halide::RDom in_strip;  // A crop and a row.
  std::vector<Visit> visits;

  GazeGradient(const Request& asked, const Halide::ImageParam& gradient, bool is_warped,
               const FastMath& math)
      : Samples(asked, is_warped, true, math) {
    // The middle of an odd patch is its own mirror image, and counts once.
    const auto repeats = [&](int axis, const Expr& side) {
      return side == 0 && in_patch(axis, 0) == in_patch(axis, 1);
    };
    given(at_point({c, side_x, side_y})) = Halide::select(
        repeats(0, side_x) || repeats(1, side_y), 0.0f,
        gradient(in_patch(0, side_x), in_patch(1, side_y), group * together() + c, k, n));
    if (is_warped) define_detail();
    blend(at_point({sample})) = Halide::Tuple(std::vector<Expr>(kSums, 0.0f));
    for (int l = most_levels() - 1; l >= 0; --l) visits.push_back(add_level(l));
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
    first.insert(first.end(), {x, y, crop, group, k, n});
    return first;
  }

  Expr half_along(int axis) const { return axis == 0 ? x / density : Expr(y); }
  Expr in_patch(int axis, const Expr& side) const {
    return Halide::unsafe_promise_clamped(mirrored(axis, half_along(axis), side), 0,
                                          request.patch[axis] - 1);
  }
  // All the samples of a pixel that is not subsampled lie at its centre.
  Expr spot_along(int axis) const {
    if (!is_warped) return crop;
    const Expr own = 1 + (axis == 0 ? x % density : Expr(sample));
    return Halide::select(is_subsampled(half_along(0), y), own, 0);
  }
  Halide::Tuple stretched(int axis) const {
    return stretch[axis](spot_along(axis), half_along(axis), k, n);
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
    detail(at_point({sample})) = {
        own, select(is_free, select(is_radial, 0.0f, kLog2E) - by_radius, 0.0f),
        select(is_free, by_radius, 0.0f)};
  }

  Halide::Tuple looked_up(int l, int axis, const Expr& own_spot) const {
    return lookup[axis](2 * half_along(axis) + (axis == 0 ? side_x : side_y), own_spot, l, k, n);
  }
  // Of a level's pixels to those of the image. Beyond either edge the level is flat.
  Expr pitch_at(int l, int axis, const Halide::Tuple& at) const {
    const Expr is_inside = (at[0] | bits_of(at[1])) != 0 && at[0] < extent(l, axis) - 1;
    return Halide::select(is_inside, narrow(extent(l, axis)) / narrow(extent(0, axis)), 0.0f);
  }

  void define_line(Halide::Func& line, int l, const Expr& row) const {
    const Halide::Tuple at = looked_up(l, 0, spot_along(0));
    const auto weighted = [&](const Expr& own_column) {
      Expr sum = 0.0f;
      for (int channel = 0; channel < together(); ++channel) {
        sum += given(at_point({channel, side_x, side_y})) *
               Halide::Internal::substitute(c.name(), group * together() + channel,
                                            read(l, own_column, row));
      }
      return sum;
    };
    const Expr left = weighted(at[0]);
    const Expr rise = weighted(Halide::min(at[0] + 1, extent(l, 0) - 1)) - left;
    line(at_point({side_x, slot, side_y})) = {left + at[1] * rise, rise * pitch_at(l, 0, at)};
  }

  // Rows that fit take the slots in order. Otherwise each sample has two of its own.
  void add_slots(Visit& v, int l) {
    using Halide::select;
    const auto low = [&](const Expr& which) {
      return looked_up(l, 1, is_warped ? 1 + which : Expr(crop))[0];
    };
    const Expr first = Halide::min(low(0), low(density - 1));
    const Expr span = Halide::max(low(0), low(density - 1)) + 2 - first, fits = span <= 2 * density;
    const Expr row = select(fits, first + slot, low(Halide::min(slot / 2, density - 1)) + slot % 2);
    define_line(v.line, l, Halide::min(row, extent(l, 1) - 1));

    const auto here = [&](const Expr& value) {
      return Halide::Internal::substitute({{slot.name(), v.slots.x}, {side_y.name(), v.slots.y}},
                                          value);
    };
    limit(v.slots, v.slots.z, select(is_read(l), 1, 0));
    limit(v.slots, v.slots.x, here(Halide::min(span, 2 * density)));
    const Halide::Tuple at = looked_up(l, 1, spot_along(1));
    const Expr own = select(fits, at[0] - first, 2 * sample), pitch = pitch_at(l, 1, at);
    const Expr share = select(slot == own, 1.0f - at[1], slot == own + 1, at[1], 0.0f);
    const Expr slope = select(slot == own, -pitch, slot == own + 1, pitch, 0.0f);
    const auto line = [&](int side) -> Halide::Tuple {
      return v.line(at_point({side, slot, side_y}));
    };
    const Expr value = line(0)[0] + line(1)[0];
    Halide::Tuple next = blend(at_point({sample}));
    next[kValue] += here(share * value) + 0.0f * narrow(v.slots.z);
    for (int side = 0; side < 2; ++side) {
      next[kSlopeLeft + side] += here(share * line(side)[1]);
      next[kSlopeAbove + side] += here(select(side_y == side, slope * value, 0.0f));
    }
    blend(at_point({sample})) = next;
  }

  // Coarsest first, as a Laplacian level is the sum of the planes from it on.
  Visit add_level(int l) {
    Visit v;
    add_slots(v, l);
    limit(v.once, v.once.x, Halide::select(is_read(l), 1, 0));
    const Bell bell = is_warped
                          ? bell_at(l, detail(at_point({sample}))[0])
                          : Bell{0.0f, 0.0f, Halide::select(level_of_crop(crop) == l, 1.0f, 0.0f)};
    Halide::Tuple next = blend(at_point({sample}));
    next[kWeight] += bell.height + 0.0f * narrow(v.once.x);
    next[kSteps] += bell.height * bell.steps;
    next[kExcess] += bell.height * bell.excess;
    next[kValueSteps] += bell.height * bell.steps * next[kValue];
    next[kValueExcess] += bell.height * bell.excess * next[kValue];
    for (int i = 0; i < kMeans; ++i) {
      next[kMeans + i] += bell.height * next[i];
      next[i] = Halide::select(request.laplacian, next[i], 0.0f);
    }
    blend(at_point({sample})) = next;
    return v;
  }

  // What a sample gives to x, y, sigma, radius and lod_sigma.
  std::vector<Expr> terms() const {
    const Halide::Tuple sums = blend(at_point({sample}));
    const auto mean = [&](int which) { return sums[kMeans + which]; };
    const Expr of_x = mean(kSlopeLeft) + mean(kSlopeRight),
               of_y = mean(kSlopeAbove) + mean(kSlopeBelow);
    if (!is_warped) {
      return {share_of_crop(crop) * of_x, share_of_crop(crop) * of_y, 0.0f,
              narrow(2 * crop - 1) * mean(kValue), 0.0f};
    }
    const Expr normaliser = fast.reciprocal(sums[kWeight]), value = mean(kValue) * normaliser;
    const Expr share = normaliser / 16;
    const Expr of_detail =
        (sums[kValueSteps] - value * sums[kSteps]) * plan(k, n)[2] * static_cast<float>(-2 * M_LN2);
    const auto through = [&](int offset, int own) {
      return share * ((mean(kSlopeRight) - mean(kSlopeLeft)) * stretched(0)[offset] +
                      (mean(kSlopeBelow) - mean(kSlopeAbove)) * stretched(1)[offset] +
                      of_detail * detail(at_point({sample}))[own]);
    };
    return {share * of_x, share * of_y, through(kOffsetBySigma, 1), through(kOffsetByRadius, 2),
            share * (sums[kValueExcess] - value * sums[kExcess])};
  }

  void define_part() {
    in_strip = Halide::RDom(0, is_warped ? 1 : 2, 0, kStripRows, "in_strip");
    limit(in_strip, in_strip.y, halves(1) - strip * kStripRows);
    const Expr row = Halide::min(strip * kStripRows + in_strip.y, halves(1) - 1);
    const std::vector<Expr> own = terms();
    const std::vector<Halide::Var> axes{x, strip, group, k, n};
    part(axes) = Halide::Tuple(std::vector<Expr>(own.size(), 0.0f));
    Halide::Tuple sums = part(axes);
    for (int i = kX; i <= kSpread; ++i) {
      for (int j = 0; j < density; ++j) {
        sums[i] += Halide::Internal::substitute(
            {{y.name(), row}, {crop.name(), in_strip.x}, {sample.name(), j}}, own[i]);
      }
    }
    part(axes) = sums;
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
};

void schedule_cpu(GazeGradient& p, const Knobs& knobs);
void schedule_gpu(GazeGradient& p, const Knobs& knobs);

}  // namespace foveal
