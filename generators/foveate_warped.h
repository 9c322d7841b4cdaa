// Warped sampling, as docs/foveation.md defines it.
//
// A pixel's 4 x 4 samples are taken a column at a time. In each level a column's four samples
// mostly lie between the same few rows, so their weights are summed per row, and each row is read
// once.
#pragma once

#include <Halide.h>

#include <array>
#include <cmath>
#include <vector>

#include "generators/sampling.h"
#include "generators/warp.h"

namespace foveal {

// A pixel's spot 0 is its centre, and 1 to 4 are its subsamples. `plan` is {the first level with
// any weight, the one after the last, how many of a pixel's columns can differ}.
struct WarpedSampling : Sampling {
  static constexpr int kSubsamples = 4;
  static constexpr int kSlots = 2 * kSubsamples;

  // The fields of `rows`. The shares, a row's in each spot, are floats held as bits.
  enum : uint8_t { kRowCount, kRow, kCentreShare, kFirstShare = 4, kRowFields = 8 };

  // Reading one level for one column of samples.
  struct Visit {
    Halide::RDom slots;  // Its second axis has one step, if the pyramid has the level.
    Halide::Func across{"across"}, share{"share"};
  };

  Halide::Var eighths{"eighths"}, field{"field"}, slot{"slot"}, column{"column"}, sample{"sample"};
  Halide::Func warp{"warp"};  // By distance from the middle, which serves both sides of both axes.
  // Per axis: the last two fields of `warp`, at each spot.
  std::array<Halide::Func, 2> stretch{Halide::Func("stretch_x"), Halide::Func("stretch_y")};
  Halide::Func rows{"rows"};  // Those of a level that a row of the patch reads, one in each slot.
  Halide::Func subsampled{"subsampled"};  // If not, all of a pixel's samples fall on its centre.
  Halide::Func detail{"detail"}, weights{"weights"}, weight_sum{"weight_sum"};
  Halide::Func normaliser{"normaliser"}, column_sum{"column_sum"};
  Halide::RDom weighted_level, columns{0, kSubsamples, "columns"};
  std::vector<Visit> visits;

  explicit WarpedSampling(const Request& given)
      : Sampling(given, 1 + kSubsamples), weighted_level(0, most_levels(), "weighted_level") {
    define_axes();
    define_plan();
    define_rows();
    define_weights();

    column_sum(x, column, y, c, k, n) = 0.0f;
    for (int l = 0; l < most_levels(); ++l) add_level(l);
    columns.where(columns < plan(k, n)[2]);
    total(x, y, c, k, n) = 0.0f;
    total(x, y, c, k, n) += column_sum(x, columns, y, c, k, n);
    define_output();
  }

 private:
  Expr rim() const { return 4 * Halide::max(request.patch[0], request.patch[1], 2); }
  Expr spread() const { return Halide::clamp(parameter(kSpread), 1e-3f, 1e9f); }

  void define_axes() {
    using Halide::cast;
    warp(eighths, k, n) = warp_at(cast<double>(eighths) / 8, cast<double>(rim()) / 8,
                                  at_least(kSigma, 1e-3), at_least(kRadius, 1e-3));
    for (int axis = 0; axis < 2; ++axis) {
      const Expr at =
          4 * (2 * pixel + 1 - request.patch[axis]) + Halide::select(spot == 0, 0, 2 * spot - 5);
      const Halide::Tuple warped = warp(Halide::clamp(Halide::max(at, -at), 0, rim()), k, n);
      define_lookup(axis, Halide::select(at < 0, -warped[0], warped[0]));
      stretch[axis](pixel, spot, k, n) = {warped[1], warped[2]};
    }
  }

  Expr level_of_detail(const Expr& radial, const Expr& scale) const {
    const Expr by_distance =
        Halide::log(Halide::max(radial, 1.0f)) * static_cast<float>(M_LOG2E / 2);
    return Halide::min(Halide::max(by_distance, scale),
                       Halide::cast<float>(request.level_count - 1));
  }

  void define_plan() {
    const Halide::Tuple outermost = warp(rim() - 1, k, n);
    const Expr finest = level_of_detail(0.0f, warp(0, k, n)[2]);
    const Expr coarsest = level_of_detail(2 * outermost[1], outermost[2]);
    // Further than this from a sample, a level weighs under 1e-8 of the nearest one.
    const Expr reach = Halide::min(Halide::sqrt(38 * spread() * spread() + 0.25f), 4.0f);
    const Expr end = Halide::min(Halide::cast<int>(coarsest + reach) + 1, request.level_count);
    // Each coarser plane of a Laplacian pyramid is part of the levels before it.
    plan(k, n) = {Halide::cast<int>(Halide::max(finest - reach + 1, 0.0f)),
                  Halide::select(request.laplacian, request.level_count, end),
                  Halide::select(warp(rim() - 4, k, n)[2] > 0, kSubsamples, 1)};
  }

  // Rows that fit the slots take them in order. Otherwise each subsample has two of its own; the
  // centre then needs none, since such a pixel is always subsampled.
  void define_rows() {
    using Halide::select;
    const auto low = [&](const Expr& at) -> Expr { return lookup[1](y, at, level, k, n)[0]; };
    const auto share = [&](const Expr& at) -> Expr { return lookup[1](y, at, level, k, n)[1]; };
    const Expr span = low(kSubsamples) + select(share(kSubsamples) > 0, 2, 1) - low(1);
    const Expr fits = span <= kSlots;
    const Expr owner = 1 + slot / 2;
    const Expr row = select(fits, low(1) + slot, low(owner) + slot % 2);
    const Expr is_read = level >= plan(k, n)[0] && level < plan(k, n)[1];
    std::vector<Expr> fields(kRowFields, 0);
    fields[kRowCount] = select(is_read, Halide::min(span, kSlots), 0);
    fields[kRow] = Halide::min(row, side_at(level, 1) - 1);
    for (int at = 0; at < spots; ++at) {
      const Expr hat =
          select(row == low(at), 1.0f - share(at), row == low(at) + 1, share(at), 0.0f);
      if (at == 0) fields[kCentreShare] = bits_of(kSubsamples * hat);
      if (at > 0) fields[kFirstShare + at - 1] = select(fits || owner == at, bits_of(hat), 0);
    }
    rows(field, slot, y, level, k, n) = Halide::mux(field, fields);
  }

  // table(spot) at subsample `which`, or at the centre.
  template <typename Table>
  Expr at_sample(const Expr& which, Table table) const {
    return Halide::select(subsampled(x, y, k, n) != 0, table(1 + which), table(0));
  }

  // A Laplacian plane's weight is the sum of those of the levels up to it.
  void define_weights() {
    using Halide::select;
    subsampled(x, y, k, n) =
        select(Halide::max(stretch[0](x, 0, k, n)[1], stretch[1](y, 0, k, n)[1]) > 0, -1, 0);
    const auto stretched = [&](int axis, int index) {
      return at_sample(axis == 0 ? column : sample, [&](const Expr& at) -> Expr {
        return stretch[axis](axis == 0 ? x : y, at, k, n)[index];
      });
    };
    detail(x, sample, column, y, k, n) = level_of_detail(
        stretched(0, 0) + stretched(1, 0), Halide::max(stretched(0, 1), stretched(1, 1)));

    const Halide::RDom& l = weighted_level;
    const Expr distance = Halide::cast<float>(l) - detail(x, sample, column, y, k, n);
    const Expr exponent = distance * distance * (-0.5f / (spread() * spread()));
    // Smaller weights vanish beside the floor under their sum, and denormals are slow.
    const Expr counts = exponent > -60.0f && distance <= 3.0f && distance > -4.0f;
    const Expr carried = select(request.laplacian, 1.0f, 0.0f);
    weighted_level.where(l >= plan(k, n)[0] && l < plan(k, n)[1]);
    weights(x, sample, level, column, y, k, n) = 0.0f;
    weights(x, sample, l, column, y, k, n) =
        select(counts, Halide::exp(Halide::max(exponent, -60.0f)), 0.0f) +
        carried * weights(x, sample, l - 1, column, y, k, n);
    weight_sum(x, sample, column, y, k, n) = 0.0f;
    weight_sum(x, sample, column, y, k, n) = weights(x, sample, l, column, y, k, n) +
                                             (1 - carried) * weight_sum(x, sample, column, y, k, n);
    normaliser(x, sample, column, y, k, n) =
        1.0f / (Halide::max(weight_sum(x, sample, column, y, k, n), 1e-6f) *
                Halide::cast<float>(kSubsamples * plan(k, n)[2]));
  }

  void add_level(int l) {
    Visit& v = visits.emplace_back(Visit{Halide::RDom(0, kSlots, 0, 1, "slots")});
    v.slots.where(l < request.level_count);
    v.slots.where(v.slots.x < rows(int{kRowCount}, 0, y, in_table(l), k, n));

    const auto across = [&](int index) {
      return at_sample(column, [&](const Expr& at) -> Expr {
        return lookup[0](x, at, in_table(l), k, n)[index];
      });
    };
    v.across(x, column, y, k, n) = {across(0), across(1)};
    v.share(x, sample, column, y, k, n) =
        weights(x, sample, l, column, y, k, n) * normaliser(x, sample, column, y, k, n);

    const auto of_row = [&](int index) -> Expr {
      return rows(index, v.slots.x, y, in_table(l), k, n);
    };
    const auto term = [&](int which, int share_field) {
      return v.share(x, which, column, y, k, n) * float_of(of_row(share_field));
    };
    Expr sum = 0.0f;
    for (int which = 0; which < kSubsamples; ++which) sum += term(which, kFirstShare + which);
    const Expr weight = Halide::select(subsampled(x, y, k, n) != 0, sum, term(0, kCentreShare));
    const Expr row = Halide::unsafe_promise_clamped(of_row(kRow), 0, extent(l, 1) - 1);
    const Halide::Tuple taps = v.across(x, column, y, k, n);
    // What has no weight must not pass on its NaN or infinity.
    const Expr kept = bits_of(along_row(l, row, taps[0], taps[1])) & (-bits_of(weight) >> 31);
    column_sum(x, column, y, c, k, n) += weight * float_of(kept);
  }
};

}  // namespace foveal
