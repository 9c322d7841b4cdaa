// The gradient of foveate with respect to one level, added to the output. Each row of the level
// takes the gazes in turn, so that no order of threads can change a sum. It gathers from the
// patch's rows around it, per column of samples, and then each of its pixels from the columns
// around that.
//
// A patch has two layers, each a grid of samples: the subsamples and the centres, or the two crops.
#pragma once

#include <Halide.h>

#include <array>

#include "generators/backward/samples.h"
#include "generators/common/knobs.h"
#include "generators/common/limit.h"

namespace foveal {

struct LevelGradient : Samples {
  static constexpr int kChunk = 32;  // Columns of the patch that are gathered at once.

  Halide::Var across{"across"}, down{"down"}, layer{"layer"}, chunk{"chunk"}, source{"source"};
  // Per axis: the first source pixel that a patch pixel reads, and its samples' places from there.
  std::array<Halide::Func, 2> base{Halide::Func("base_x"), Halide::Func("base_y")};
  std::array<Halide::Func, 2> place{Halide::Func("place_x"), Halide::Func("place_y")};
  // Per axis: {the first sample that reads a source pixel, the one after the last}.
  std::array<Halide::Func, 2> readers{Halide::Func("readers_x"), Halide::Func("readers_y")};
  Halide::Func reach{"reach"};  // {the first source column of a chunk, the one after the last}
  // Per sample: its detail, {the plane's part of the bell, the whole bell}, and so its weight.
  Halide::Func detail{"detail"}, bell{"bell"}, weight{"weight"};
  Halide::RDom levels;
  // What a row of the level gets from a column of samples, and a pixel from a chunk.
  Halide::Func column{"column"}, gathered{"gathered"};
  Halide::Func row_share{"row_share"};  // That row's, in the samples of its x-th row of the patch.
  Halide::RDom rows, columns;
  Halide::RDom visit;  // A step along the row, a lane, a chunk, a layer and a gaze.

  // `lanes` pixels of a row are taken side by side.
  LevelGradient(const Request& asked, const Halide::ImageParam& gradient, const Expr& wanted,
                const Halide::Type& result, bool is_warped, int lanes, const FastMath& math)
      : Samples(asked, is_warped, false, math), wanted_(wanted) {
    for (int axis = 0; axis < 2; ++axis) {
      base[axis](pixel, layer, k, n) = lowest(axis, pixel);
      const Halide::Tuple at = looked_up(axis, pixel, across);
      place[axis](across, pixel, layer, k, n) = narrow(at[0] - lowest(axis, pixel)) + at[1];
      define_readers(axis);
    }
    const Expr first = chunk * kChunk, last = Halide::min(first + kChunk, request.patch[0]) - 1;
    reach(chunk, layer, k, n) = {lowest(0, first),
                                 Halide::min(highest(0, last) + 2, side_at(wanted, 0))};
    if (is_warped) define_weights();
    define_column(gradient);
    define_gathered();
    define_output(result, lanes, gradient.dim(3).extent());
  }

 private:
  // Sample `which` of a patch pixel, in the layer.
  Halide::Tuple looked_up(int axis, const Expr& at, const Expr& which) const {
    const Expr own = is_warped ? Halide::select(layer == 0, 1 + which, 0) : Expr(layer);
    const Expr side = Halide::select(at < request.patch[axis] / 2, 0, 1);
    return lookup[axis](2 * half_of(axis, at) + side, own, wanted_, k, n);
  }
  Expr lowest(int axis, const Expr& at) const {
    return Halide::min(looked_up(axis, at, 0)[0], looked_up(axis, at, density - 1)[0]);
  }
  Expr highest(int axis, const Expr& at) const {
    return Halide::max(looked_up(axis, at, 0)[0], looked_up(axis, at, density - 1)[0]);
  }
  Expr share_of(int axis, const Expr& at, const Expr& which, const Expr& in_level) const {
    return share_at(narrow(base[axis](at, layer, k, n) - in_level) +
                    place[axis](which, at, layer, k, n));
  }

  Expr holds_plane(const Expr& l) const {
    return l == wanted_ || (request.laplacian && l < wanted_);
  }
  Expr layer_counts() const {
    if (!is_warped) return holds_plane(level_of_crop(layer)) && share_of_crop(layer) > 0;
    return Halide::select(layer == 0, is_subsampled(halves(0) - 1, halves(1) - 1),
                          !is_subsampled(0, 0));
  }

  // Places never go back along a patch, so both ends are found by bisection.
  void define_readers(int axis) {
    using Halide::select;
    const Expr samples = density * request.patch[axis];
    const Expr is_reached = is_read(wanted_) && layer_counts() && source >= lowest(axis, 0) &&
                            source <= highest(axis, request.patch[axis] - 1) + 1;
    const Expr bits = 32 - Halide::count_leading_zeros(samples);
    Halide::RDom bit(0, bits);
    limit(bit, bit.x, select(is_reached, bits, 0));
    const auto advanced = [&](const Expr& count, const Expr& limit) {
      const Expr more = count + (1 << Halide::cast<uint32_t>(bits - 1 - bit.x));
      const Expr last = Halide::clamp(more - 1, 0, samples - 1), at = last / density;
      const Expr which =
          select(at < request.patch[axis] / 2, density - 1 - last % density, last % density);
      return select(more <= samples && looked_up(axis, at, which)[0] < limit, more, count);
    };
    readers[axis](source, layer, k, n) = {0, 0};
    const Halide::Tuple counts = readers[axis](source, layer, k, n);
    readers[axis](source, layer, k, n) = {advanced(counts[0], source - 1),
                                          advanced(counts[1], source + 1)};
  }

  // {the first patch pixel with a sample that reads a source pixel, the one after the last}
  std::array<Expr, 2> reading(int axis, const Expr& in_level) const {
    const Halide::Tuple range = readers[axis](in_level, layer, k, n);
    return {range[0] / density,
            Halide::select(range[0] < range[1], (range[1] + density - 1) / density, 0)};
  }

  // Here x and y are halves. A pixel that is not subsampled has all its samples at its centre.
  void define_weights() {
    const auto stretched = [&](int axis, const Expr& which) {
      return stretch[axis](Halide::select(is_subsampled(x, y), 1 + which, 0), axis == 0 ? x : y, k,
                           n);
    };
    const std::vector<Halide::Var> axes{across, x, down, y, k, n};
    detail(axes) = level_of_detail(stretched(0, across), stretched(1, down));
    levels = Halide::RDom(0, request.level_count, "levels");
    // The last plane of a Laplacian pyramid is in every level, and so needs no bell.
    const Expr is_whole = request.laplacian && wanted_ == last_level();
    limit(levels, levels.x,
          Halide::select(is_read(wanted_) && !is_whole, plan(k, n)[1] - plan(k, n)[0], 0));
    const Expr l = plan(k, n)[0] + levels.x, height = bell_at(l, detail(axes)).height;
    bell(axes) = {Halide::select(is_whole, 1.0f / 16, 0.0f), Halide::select(is_whole, 1.0f, 0.0f)};
    bell(axes) = {bell(axes)[0] + Halide::select(holds_plane(l), 1.0f / 16, 0.0f) * height,
                  bell(axes)[1] + height};
    weight(axes) = bell(axes)[0] * fast.reciprocal(bell(axes)[1]);
  }

  // Here x is a column in the chunk, and y a row of the level.
  void define_column(const Halide::ImageParam& gradient) {
    const auto [first, end] = reading(1, y);
    rows = Halide::RDom(0, request.patch[1], "rows");
    limit(rows, rows.x, end - first);
    const auto in_patch = [&, start = first](const Expr& step) {
      return Halide::unsafe_promise_clamped(start + step, 0, request.patch[1] - 1);
    };
    row_share(across, x, layer, y, k, n) = share_of(1, in_patch(x), across, y);
    const Expr row = in_patch(rows.x);
    const Expr own = Halide::min(chunk * kChunk + x, request.patch[0] - 1);
    Expr share = 0.0f, given = gradient(own, row, c, k, n);
    for (int j = 0; j < density; ++j) {
      share += row_share(j, rows.x, layer, y, k, n) *
               (is_warped ? weight(across, half_of(0, own), j, half_of(1, row), k, n)
                          : share_of_crop(layer));
    }
    if (is_warped) {
      const Expr is_own = is_subsampled(half_of(0, own), half_of(1, row)) == (layer == 0);
      given = Halide::select(is_own, given, 0.0f);
    }
    const std::vector<Halide::Var> axes{across, c, x, chunk, layer, y, k, n};
    column(axes) = 0.0f;
    column(axes) += share * given;
  }

  Expr reached(const Expr& step, const Expr& own_chunk, const Expr& own_layer,
               const Expr& gaze) const {
    return Halide::unsafe_promise_clamped(reach(own_chunk, own_layer, gaze, n)[0] + step, 0,
                                          side_at(wanted_, 0) - 1);
  }

  // Here x counts the source columns that the chunk reaches.
  void define_gathered() {
    const Expr in_level = reached(x, chunk, layer, k);
    const auto [first, end] = reading(0, in_level);
    const Expr start = chunk * kChunk, skipped = Halide::max(first - start, 0);
    columns = Halide::RDom(0, kChunk, "columns");
    limit(columns, columns.x, Halide::min(end - start, kChunk) - skipped);
    const Expr own = Halide::unsafe_promise_clamped(skipped + columns.x, 0, kChunk - 1);
    const Expr at = Halide::unsafe_promise_clamped(start + own, 0, request.patch[0] - 1);
    const std::vector<Halide::Var> axes{across, c, x, chunk, layer, y, k, n};
    gathered(axes) = 0.0f;
    gathered(axes) +=
        share_of(0, at, across, in_level) * column(across, c, own, chunk, layer, y, k, n);
  }

  void define_output(const Halide::Type& result, int lanes, const Expr& gazes) {
    const Expr width = side_at(wanted_, 0), chunks = (request.patch[0] + kChunk - 1) / kChunk;
    visit = Halide::RDom(0, (width - 1) / lanes + 1, 0, lanes, 0, chunks, 0, 2, 0, gazes, "visit");
    const auto [first, end] = reading(1, y);
    const Expr is_reached =
        Halide::Internal::substitute({{layer.name(), visit[3]}, {k.name(), visit[4]}}, first < end);
    limit(visit, visit[2], Halide::select(is_reached, chunks, 0));
    const Halide::Tuple range = reach(visit[2], visit[3], visit[4], n);
    limit(visit, visit[0], (range[1] - range[0] - visit[1] + lanes - 1) / lanes);
    const Expr step = visit[0] * lanes + visit[1];
    Expr sum = 0.0f;
    for (int i = 0; i < density; ++i)
      sum += gathered(i, c, step, visit[2], visit[3], y, visit[4], n);
    output(x, y, c, n) = Halide::undef(result);
    output(reached(step, visit[2], visit[3], visit[4]), y, c, n) += Halide::cast(result, sum);
  }

  Expr wanted_;
};

void schedule_cpu(LevelGradient& p, const Knobs& knobs);
void schedule_gpu(LevelGradient& p, const Knobs& knobs);

}  // namespace foveal
