// Warped sampling, as docs/foveation.md defines it.
//
// In each level a pixel's 4 x 4 samples mostly lie between the same few rows and columns. Those are
// numbered as slots, the samples' weights are summed per slot, and each source pixel is read once.
//
// The warp is symmetric, so a pixel's three mirror images have its weights. Where they share them,
// x and y cover one quarter of the patch, and the sides say which image is meant.
#pragma once

#include <Halide.h>

#include <array>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/common/limit.h"
#include "generators/foveate/fast_math.h"
#include "generators/foveate/sampling.h"
#include "generators/foveate/warp.h"

namespace foveal {

// A pixel's spot 0 is its centre, and 1 to 4 are its subsamples. Likewise its sample 0 is its
// centre, which counts only if the other 16 do not. `plan` is {the first level with any weight, the
// one after the last, how many samples can count, the bell's factor of a squared distance}.
struct WarpedSampling : Sampling {
  static constexpr int kSubsamples = 4;
  static constexpr int kSamples = 1 + kSubsamples * kSubsamples;
  static constexpr int kSlots = 2 * kSubsamples;
  // Of `rows`. The shares, a row's in each spot, are floats held as bits.
  enum : uint8_t { kRowCount, kRow, kFirstShare = 3, kRowFields = 8 };

  // No choice here changes a result by more than the order of a sum.
  struct Partition {
    int pixels_in_step;  // So many along a row take the same number of columns.
    bool is_lazy;        // Whether work on a single sample is worth a branch.
    int sides;           // 2 if mirror images share their weights, and otherwise 1.
  };

  // One level's part in a pixel. The last axis of each domain has one step if the level is read.
  struct Visit {
    Halide::RDom samples, slots;  // A slot is a row and a column.
    Halide::Func weight{"weight"}, place{"place"};
    Halide::Func column{"column"};  // {its place in the level, its weight in each spot of y}
    Halide::Func row{"row"}, share{"share"}, source{"source"};
    // Halide orders stages by name. This one sorts first, so a level ends before the next begins.
    Halide::Func sum{"blend"};
  };

  Halide::Var eighths{"eighths"}, field{"field"}, slot{"slot"}, row_slot{"row_slot"},
      sample{"sample"}, group{"group"}, side_x{"side_x"}, side_y{"side_y"};
  Halide::Func warp{"warp"};  // By distance from the middle, which serves both sides of both axes.
  // Per axis: the last two fields of `warp`, at each spot.
  std::array<Halide::Func, 2> stretch{Halide::Func("stretch_x"), Halide::Func("stretch_y")};
  Halide::Func rows{"rows"}, column_count{"column_count"};
  Halide::Func detail{"detail"}, bell{"bell"}, bell_sum{"bell_sum"}, normaliser{"normaliser"};
  Halide::RDom sharpened;  // A sample, and one step if the bell is too narrow.
  Halide::RDom weighted;   // A sample and a level.
  std::vector<Visit> visits;
  Halide::RDom mirrored;  // With two sides: both of those, x and y.

  WarpedSampling(const Request& given, const FastMath& math, const Partition& partition)
      : Sampling(given, 1 + kSubsamples), math_(math), partition_(partition) {
    define_axes();
    define_plan();
    define_slots();
    define_weights();
    for (int l = 0; l < most_levels(); ++l) visits.push_back(visit(l));
    if (partition.sides == 2) {
      define_mirrored_output();
    } else {
      total(x, y, c, k, n) = visits.back().sum(x, y, c, k, n, 0, 0);
      define_output();
    }
  }

  // The last entry of `warp`. Only a tile's pixels past the patch read it.
  Expr rim() const { return 4 * Halide::max(request.patch[0], request.patch[1], 2); }

 private:
  static constexpr float kNarrowestBell = 0.1f;

  // The tables of both sides take turns along an axis.
  Expr entry(const Expr& at, const Expr& side) const { return at * partition_.sides + side; }
  Expr in_patch(int axis, const Expr& at, const Expr& side) const {
    return Halide::select(side == 0, at, request.patch[axis] - 1 - at);
  }
  // The spot that takes the weights of this one.
  Expr turned(const Expr& at, const Expr& side) const {
    return Halide::select(side == 0, at, (spots - at) % spots);
  }

  void define_mirrored_output() {
    mirrored = Halide::RDom(0, 2, 0, 2, 0, (request.patch[0] + 1) / 2, 0,
                            (request.patch[1] + 1) / 2, "mirrored");
    const auto place = [&](int axis) {
      return Halide::unsafe_promise_clamped(in_patch(axis, mirrored[2 + axis], mirrored[axis]), 0,
                                            request.patch[axis] - 1);
    };
    total(x, y, c, k, n, side_x, side_y) = visits.back().sum(x, y, c, k, n, side_x, side_y);
    output(x, y, c, k, n) = Halide::undef<float>();
    output(place(0), place(1), c, k, n) =
        finished(total(mirrored[2], mirrored[3], c, k, n, mirrored[0], mirrored[1]));
  }

  void define_axes() {
    using Halide::cast;
    warp(eighths, k, n) = warp_at(cast<double>(eighths) / 8, cast<double>(rim()) / 8,
                                  at_least(kSigma, 1e-3), at_least(kRadius, 1e-3));
    for (int axis = 0; axis < 2; ++axis) {
      const auto place_of = [&](const Expr& index) {
        return 4 * (2 * index + 1 - request.patch[axis]) +
               Halide::select(spot == 0, 0, 2 * spot - 5);
      };
      const auto warped = [&](const Expr& at) -> Halide::Tuple {
        return warp(Halide::clamp(Halide::max(at, -at), 0, rim()), k, n);
      };
      const Expr at = place_of(in_patch(axis, pixel / partition_.sides, pixel % partition_.sides));
      define_lookup(axis, Halide::select(at < 0, -warped(at)[0], warped(at)[0]));
      stretch[axis](pixel, spot, k, n) = {warped(place_of(pixel))[1], warped(place_of(pixel))[2]};
    }
  }

  // From zero up, bits are in the floats' order, and comparing those is one instruction.
  Expr level_of_detail(const Halide::Tuple& across, const Halide::Tuple& down) const {
    const Expr by_distance = math_.log2(Halide::max(across[0] + down[0], 1.0f)) / 2;
    const Expr most = Halide::max(bits_of(by_distance), bits_of(across[1]), bits_of(down[1]), 0);
    return float_of(Halide::min(most, bits_of(Halide::cast<float>(request.level_count - 1))));
  }

  void define_plan() {
    const Halide::Tuple outermost(warp(rim() - 1, k, n)[1], warp(rim() - 1, k, n)[2]);
    const Expr finest = Halide::min(warp(0, k, n)[2], Halide::cast<float>(request.level_count - 1));
    const auto [first, end] = levels_read(finest, level_of_detail(outermost, outermost));
    const Expr width = Halide::max(spread(), kNarrowestBell);
    plan(k, n) = {first, end, Halide::select(warp(rim() - 4, k, n)[2] > 0, kSamples, 1),
                  static_cast<float>(-M_LOG2E / 2) / (width * width)};
  }

  Expr is_read(const Expr& l) const { return l >= plan(k, n)[0] && l < plan(k, n)[1]; }
  Expr is_taken(const Expr& which) const { return which < plan(k, n)[2]; }
  void limit_samples(Halide::RDom& domain) const {
    if (partition_.is_lazy) limit(domain, domain.x, plan(k, n)[2]);
  }
  Expr lazily(const Expr& needed, const Expr& value) const {
    return partition_.is_lazy ? when(needed, value) : value;
  }

  // A pixel's slots along one axis of one level. Source pixels that fit take them in order.
  // Otherwise each subsample has two of its own, and the centre, which then never counts, has none.
  struct Slots {
    const WarpedSampling& p;
    int axis;
    Expr pixel, level;

    Halide::Tuple at(const Expr& spot) const {
      return p.lookup[axis](pixel, spot, level, p.k, p.n);
    }
    Expr span() const {
      return at(kSubsamples)[0] + Halide::select(at(kSubsamples)[1] > 0, 2, 1) - at(1)[0];
    }
    Expr count() const { return Halide::min(span(), kSlots); }
    // Where a spot lies among the slots.
    Expr place(const Expr& spot) const {
      const Expr low = Halide::select(span() <= kSlots, at(spot)[0] - at(1)[0], 2 * spot - 2);
      return Halide::cast<float>(low) + at(spot)[1];
    }
    // Slots past the count repeat the last.
    Expr source(const Expr& slot) const {
      const Expr own =
          Halide::select(span() <= kSlots, at(1)[0] + slot, at(1 + slot / 2)[0] + slot % 2);
      return Halide::min(own, at(1)[0] + Halide::max(span() - 1, 0));
    }
  };

  static Expr share_of(const Expr& slot, const Expr& place) {
    return share_at(place - Halide::cast<float>(slot));
  }

  void define_slots() {
    const Slots down{*this, 1, y, level};
    std::vector<Expr> fields(kRowFields, 0);
    fields[kRowCount] = down.count();
    fields[kRow] = down.source(slot);
    for (int at = 0; at < spots; ++at)
      fields[kFirstShare + at] =
          bits_of(share_of(slot, down.place(turned(at, y % partition_.sides))));
    rows(field, slot, y, level, k, n) = Halide::mux(field, fields);

    Expr most = 0;
    for (int i = 0; i < partition_.pixels_in_step; ++i) {
      most =
          Halide::max(most, Slots{*this, 0, group * partition_.pixels_in_step + i, level}.count());
    }
    column_count(group, level, k, n) = most;
  }

  // A narrower bell would underflow between two levels. Only those two have weight, and the
  // narrowest bell gives them the same shares at a point further from their middle.
  void sharpen_detail() {
    sharpened = Halide::RDom(0, kSamples, 0, 2, "sharpened");
    limit(sharpened, sharpened.y, Halide::select(spread() < kNarrowestBell, 1, 0));
    limit_samples(sharpened);
    const Expr steeper = kNarrowestBell * kNarrowestBell / (spread() * spread());
    const Expr own = detail(x, sharpened.x, y, k, n);
    const Expr finer = Halide::cast<float>(Halide::cast<int>(own));
    const Expr past_middle = own - finer - 0.5f;
    detail(x, sharpened.x, y, k, n) =
        Halide::clamp(own + past_middle * (steeper - 1), finer, finer + 1);
  }

  void define_weights() {
    using Halide::select;
    const auto stretched = [&](int axis, const Expr& at) -> Halide::Tuple {
      return stretch[axis](axis == 0 ? x : y, Halide::clamp(at, 0, kSubsamples), k, n);
    };
    const Halide::Tuple across =
        stretched(0, select(sample == 0, 0, 1 + (sample - 1) % kSubsamples));
    const Halide::Tuple down = stretched(1, (sample + kSubsamples - 1) / kSubsamples);
    detail(x, sample, y, k, n) = lazily(is_taken(sample), level_of_detail(across, down));
    sharpen_detail();

    weighted = Halide::RDom(0, kSamples, 0, request.level_count, "weighted");
    limit(weighted, weighted.y, plan(k, n)[1] - plan(k, n)[0]);
    limit_samples(weighted);
    const Expr l =
        Halide::unsafe_promise_clamped(plan(k, n)[0] + weighted.y, 0, request.level_count - 1);
    const auto height = [&](const Expr& which, const Expr& at) {
      const Expr distance = Halide::cast<float>(at) - detail(x, which, y, k, n);
      const Expr squared = distance * distance;
      // Above -4 and up to 3, in one comparison.
      const Expr in_window = squared + 0.99999f * distance < 11.99998f;
      return select(in_window, math_.exp2(squared * plan(k, n)[3]), 0.0f);
    };
    if (partition_.is_lazy) {
      bell(x, sample, level, y, k, n) = Halide::undef<float>();
      bell(x, weighted.x, l, y, k, n) = height(weighted.x, l);
    } else {
      bell(x, sample, level, y, k, n) = height(sample, level);
    }
    bell_sum(x, sample, y, k, n) = 0.0f;
    bell_sum(x, weighted.x, y, k, n) += bell(x, weighted.x, l, y, k, n);
    const Expr subsampled = Halide::max(stretched(0, 0)[1], stretched(1, 0)[1]) > 0;
    const Expr part =
        select(sample == 0, select(subsampled, 0.0f, 1.0f), select(subsampled, 1.0f / 16, 0.0f));
    normaliser(x, sample, y, k, n) =
        lazily(is_taken(sample), part * math_.reciprocal(bell_sum(x, sample, y, k, n)));
  }

  Visit visit(int l) const {
    const Expr own_x = partition_.sides == 2 ? Expr(side_x) : 0;
    const Expr own_y = partition_.sides == 2 ? Expr(side_y) : 0;
    // Halide would dissolve a loop of one step.
    Visit v{{0, kSamples, 0, 2, "samples"}, {0, kSlots, 0, kSlots, 0, 2, "slots"}};
    const Expr reads = Halide::select(is_read(l), 1, 0);
    limit(v.samples, v.samples.y, reads);
    limit_samples(v.samples);
    limit(v.slots, v.slots.z, reads);
    limit(v.slots, v.slots.y,
          column_count(entry(x, own_x) / partition_.pixels_in_step, in_table(l), k, n));
    const auto row_count = [&](int side) -> Expr {
      return rows(int{kRowCount}, 0, entry(y, side), in_table(l), k, n);
    };
    limit(v.slots, v.slots.x, Halide::max(row_count(0), row_count(partition_.sides - 1)));

    // A Laplacian plane's weight is the sum of those of the levels up to it.
    Expr weight = bell(x, v.samples.x, in_table(l), y, k, n) * normaliser(x, v.samples.x, y, k, n);
    if (l > 0)
      weight += Halide::select(request.laplacian, 1.0f, 0.0f) *
                visits.back().weight(x, v.samples.x, y, k, n);
    v.weight(x, sample, y, k, n) = 0.0f;
    v.weight(x, v.samples.x, y, k, n) = weight;

    const Slots across{*this, 0, entry(x, own_x), in_table(l)};
    v.place(x, spot, k, n, side_x) = across.place(turned(spot, own_x));
    const auto term = [&](int at, int which) {
      return share_of(slot, v.place(x, at, k, n, side_x)) * v.weight(x, which, y, k, n);
    };
    std::vector<Expr> fields{across.source(slot), term(0, 0)};
    for (int j = 0; j < kSubsamples; ++j) {
      Expr& in_row = fields.emplace_back(0.0f);
      for (int i = 1; i <= kSubsamples; ++i) in_row += term(i, j * kSubsamples + i);
    }
    v.column(x, slot, y, k, n, side_x) = Halide::Tuple(fields);
    const Halide::Tuple column = v.column(x, slot, y, k, n, side_x);

    v.row(field, row_slot, y, k, n, side_y) =
        rows(field, row_slot, entry(y, own_y), in_table(l), k, n);
    const auto row = [&](int which) -> Expr { return v.row(which, row_slot, y, k, n, side_y); };
    Expr share = 0.0f;
    for (int at = 0; at < spots; ++at) share += column[1 + at] * float_of(row(kFirstShare + at));
    v.share(x, row_slot, slot, y, k, n, side_x, side_y) = share;
    v.source(x, c, row_slot, slot, y, k, n, side_x, side_y) = read(l, column[0], row(kRow));
    const std::vector<Halide::Var> axes{x, y, c, k, n, side_x, side_y};
    v.sum(axes) = l > 0 ? visits.back().sum(axes) : Expr(0.0f);
    v.sum(axes) += v.share(x, v.slots.x, v.slots.y, y, k, n, side_x, side_y) *
                   v.source(x, c, v.slots.x, v.slots.y, y, k, n, side_x, side_y);
    return v;
  }

  FastMath math_;
  Partition partition_;
};

void schedule_cpu(WarpedSampling& p, const Knobs& knobs);
void schedule_gpu(WarpedSampling& p, const Knobs& knobs);

}  // namespace foveal
