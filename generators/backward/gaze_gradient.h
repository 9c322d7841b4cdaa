// The gradient of foveate with respect to its gazes. Sums run in a fixed order.
#pragma once

#include <Halide.h>

#include <vector>

#include "generators/backward/samples.h"
#include "generators/common/knobs.h"
#include "generators/common/limit.h"

namespace foveal {

struct GazeGradient : Samples {
  Halide::Var sample{"sample"}, field{"field"};
  Halide::Func detail{"detail"};  // {a sample's level of detail, its derivatives by sigma, radius}
  Halide::Func blend{"blend"};    // A sample's sums over the levels.
  Halide::Func column{"column"};  // The five gradients, over a column of the patch.
  Halide::RDom in_column;         // A sample and a row.

  GazeGradient(const Request& given, const Halide::ImageParam& gradient, bool is_warped,
               const FastMath& math)
      : Samples(given, is_warped, math) {
    if (is_warped) define_detail();
    blend(x, y, sample, k, n) = Halide::Tuple(std::vector<Expr>(kSums, 0.0f));
    for (int l = most_levels() - 1; l >= 0; --l) add_level(l, gradient);
    define_column();

    const Halide::RDom all(0, request.patch[0]);
    total(field, k, n) = real(0);
    total(field, k, n) += wide(Halide::mux(field, Halide::Tuple(column(all, k, n))));
    // A parameter under its least value has no effect.
    const float least_radius = is_warped ? kLeast : 1e-6f;
    const Expr is_held = Halide::mux(
        field, {0, 0, below(kSigma, kLeast), below(kRadius, least_radius), below(kSpread, kLeast)});
    output(field, k, n) = float_of(Halide::select(!is_finite_gaze(), kNanBits, is_held == 1, 0,
                                                  bits_of(narrow(total(field, k, n)))));
  }

 private:
  // Of `blend`. The first three are of one level: its value, times the gradient and summed over the
  // channels, and the slopes of that. The rest are weighted by the bell.
  enum : uint8_t {
    kValue,
    kSlopeX,
    kSlopeY,
    kWeight,
    kSteps,
    kExcess,
    kMean,
    kMeanX,
    kMeanY,
    kValueSteps,
    kValueExcess,
    kSums
  };

  Expr below(int which, float least) const {
    return Halide::select(parameter(which) < least, 1, 0);
  }

  Expr spot_along(int axis, const Expr& row, const Expr& which) const {
    if (!is_warped) return Halide::clamp(which, 0, 1);
    const Expr own = 1 + (axis == 0 ? which % 4 : which / 4);
    return Halide::clamp(Halide::select(is_subsampled(x, row), own, 0), 0, 4);
  }
  Halide::Tuple stretched(int axis, const Expr& row, const Expr& which) const {
    return stretch[axis](axis == 0 ? x : row, spot_along(axis, row, which), k, n);
  }

  void define_detail() {
    using Halide::select;
    constexpr auto kLog2E = static_cast<float>(M_LOG2E);
    const Halide::Tuple across = stretched(0, y, sample), down = stretched(1, y, sample);
    const Expr is_radial = by_distance(across, down) > Halide::max(across[kScale], down[kScale]);
    const Expr radial = kLog2E / 2 * (across[kSquareByLog] + down[kSquareByLog]) /
                        Halide::max(across[kSquare] + down[kSquare], 1.0f);
    const Expr by_log = select(is_radial, radial, across[kScale] > down[kScale],
                               across[kScaleByLog], down[kScaleByLog]);
    const Expr own = level_of_detail(across, down);
    const Expr is_free = own > 0 && own < narrow(last_level());
    const Expr by_sigma =
        (select(is_radial, 0.0f, kLog2E) - by_log) / narrow(at_least(kSigma, 1e-3));
    detail(x, y, sample, k, n) = {own, select(is_free, by_sigma, 0.0f),
                                  select(is_free, by_log, 0.0f)};
  }

  // Coarsest first, as a Laplacian level is the sum of the planes from it on.
  void add_level(int l, const Halide::ImageParam& gradient) {
    using Halide::select;
    const Bell bell = is_warped ? bell_at(l, detail(x, y, sample, k, n)[0])
                                : Bell{0.0f, 0.0f, select(level_of_crop(sample) == l, 1.0f, 0.0f)};
    const Expr exists = l < request.level_count;
    const auto sums = [&] { return Halide::Tuple(blend(x, y, sample, k, n)); };

    Halide::RDom channel(0, gradient.dim(2).extent());
    const Expr is_read = exists && (request.laplacian || bell.height > 0);
    limit(channel, channel.x, select(is_read, gradient.dim(2).extent(), 0));
    std::array<Expr, 2> low, high, share, pitch;
    for (int axis = 0; axis < 2; ++axis) {
      const Halide::Tuple at =
          lookup[axis](axis == 0 ? x : y, spot_along(axis, y, sample), in_table(l), k, n);
      low[axis] = at[0];
      share[axis] = at[1];
      // Beyond either edge the level is flat.
      high[axis] = Halide::min(at[0] + select(at[0] > 0 || at[1] > 0, 1, 0), extent(l, axis) - 1);
      pitch[axis] = narrow(extent(l, axis)) / narrow(extent(0, axis));
    }
    const auto corner = [&](const Expr& across, const Expr& down) {
      return Halide::Internal::substitute(c.name(), channel.x, read(l, across, down));
    };
    const Expr top = corner(low[0], low[1]), bottom = corner(low[0], high[1]);
    const Expr along_top = corner(high[0], low[1]) - top;
    const Expr along_bottom = corner(high[0], high[1]) - bottom;
    const Expr upper = top + share[0] * along_top, drop = bottom + share[0] * along_bottom - upper;
    const Expr given = gradient(x, y, channel.x, k, n);
    Halide::Tuple next = sums();
    next[kValue] += given * (upper + share[1] * drop);
    next[kSlopeX] += given * (along_top + share[1] * (along_bottom - along_top)) * pitch[0];
    next[kSlopeY] += given * drop * pitch[1];
    blend(x, y, sample, k, n) = next;

    Halide::RDom once(0, 2);  // Halide would dissolve a loop of one step.
    limit(once, once.x, select(exists, 1, 0));
    next = sums();
    next[kWeight] += bell.height + 0.0f * narrow(once.x);
    next[kSteps] += bell.height * bell.steps;
    next[kExcess] += bell.height * bell.excess;
    next[kValueSteps] += bell.height * bell.steps * next[kValue];
    next[kValueExcess] += bell.height * bell.excess * next[kValue];
    for (int own = kValue; own <= kSlopeY; ++own) {
      next[kMean + own] += bell.height * next[own];
      next[own] = select(request.laplacian, next[own], 0.0f);
    }
    blend(x, y, sample, k, n) = next;
  }

  // What one sample gives to x, y, sigma, radius and lod_sigma.
  std::vector<Expr> terms(const Expr& row, const Expr& which) const {
    const Halide::Tuple sums = blend(x, row, which, k, n);
    if (!is_warped) {
      const Expr deepening = Halide::select(wide(parameter(kRadius)) < shorter_side(),
                                            narrow(wide(last_level()) / shorter_side()), 0.0f);
      return {share_of_crop(which) * sums[kMeanX], share_of_crop(which) * sums[kMeanY], 0.0f,
              narrow(2 * which - 1) * deepening * sums[kMean], 0.0f};
    }
    const Expr part = Halide::select(is_subsampled(x, row), 1.0f / 16, 1.0f) / sums[kWeight];
    const Expr mean = sums[kMean] / sums[kWeight], steepness = part / (spread() * spread());
    const Expr of_x = part * sums[kMeanX], of_y = part * sums[kMeanY];
    const Expr of_detail = steepness * (sums[kValueSteps] - mean * sums[kSteps]);
    const auto through = [&](int offset, int own) {
      return of_x * stretched(0, row, which)[offset] + of_y * stretched(1, row, which)[offset] +
             of_detail * detail(x, row, which, k, n)[own];
    };
    return {of_x, of_y, through(kOffsetBySigma, 1),
            through(kOffsetByLog, 2) / narrow(at_least(kRadius, 1e-3)),
            steepness * (sums[kValueExcess] - mean * sums[kExcess]) / spread()};
  }

  void define_column() {
    in_column = Halide::RDom(0, is_warped ? 16 : 2, 0, request.patch[1], "in_column");
    const Expr row = in_column.y;
    if (is_warped) limit(in_column, in_column.x, Halide::select(is_subsampled(x, row), 16, 1));
    std::vector<Expr> sums = terms(row, in_column.x);
    column(x, k, n) = Halide::Tuple(std::vector<Expr>(sums.size(), 0.0f));
    for (int i = kX; i <= kSpread; ++i) sums[i] += column(x, k, n)[i];
    column(x, k, n) = Halide::Tuple(sums);
  }
};

void schedule_cpu(GazeGradient& p, const Knobs& knobs);
void schedule_gpu(GazeGradient& p, const Knobs& knobs);

}  // namespace foveal
