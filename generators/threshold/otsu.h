// Otsu's threshold of each row: the centre of the bin after which a cut leaves the most variance
// between the two classes. The bins divide the range of the finite values. 8-bit integers each have
// a bin of their own.
#pragma once

#include <Halide.h>

#include <cstdint>

#include "generators/common/float_bits.h"
#include "generators/common/histogram.h"
#include "generators/common/knobs.h"
#include "generators/threshold/separation.h"

namespace foveal {

struct Otsu {
  static constexpr int kGroup = 16, kBins = kGroup * kGroup;
  // The pieces' ranges are merged in so many shares, and then those.
  static constexpr int kShares = 64;

  // As for a Histogram, but a short row takes fewer steps.
  struct Partition {
    int lanes, most_steps, ways;
    int steps_together = 1;
  };

  Halide::Var n{"n"};
  Histogram counts;
  Halide::Var lane = counts.lane, piece = counts.piece, bin = counts.bin;
  // {lowest, highest}, as order keys.
  Halide::Func lane_range{"lane_range"}, piece_range{"piece_range"}, share_range{"share_range"},
      range{"range"};
  // {the first bin's lower edge, the width of all, bins per unit, 1 if no value is finite, a power
  // of two that scales the values, and with them the first three, to where nothing overflows}
  Halide::Func grid{"grid"};
  // Sums and searches over the bins go by groups, which keeps a GPU's loops short.
  Halide::Func group_sums{"group_sums"}, group_best{"group_best"};
  Halide::Func classes{"classes"}, separation{"separation"}, best{"best"}, output{"thresholds"};
  Halide::RDom steps, lanes, pieces, shares{0, kShares, "shares"}, some{0, kGroup, "some"};

  Otsu(const Halide::ImageParam& rows, const Halide::Expr& has_bytes, const Partition& partition)
      : counts(histogram_of(rows.dim(0).extent(), partition)),
        steps(0, counts.steps, "steps"),
        lanes(0, partition.lanes, "lanes"),
        pieces(0, (counts.pieces - 1) / kShares + 1, "pieces"),
        type_(Halide::Float(rows.type().bits() == 64 ? 64 : 32)),
        top_(Halide::Int(type_.bits()).max()),
        has_bytes_(has_bytes) {
    bits_(lane, counts.slot, counts.step, piece, n) = to_bits(rows(counts.place().index, n));
    define_range();
    define_counts();
    define_choice();
  }

 private:
  using Expr = Halide::Expr;

  Expr to_bits(const Expr& value) const {
    return Halide::reinterpret(top_.type(), Halide::cast(type_, value));
  }
  Expr infinity() const {
    return type_.bits() == 32 ? Expr(kInfinityBits) : Expr(int64_t{0x7ff} << 52);
  }
  Expr is_finite(const Expr& bits) const { return (bits & top_) < infinity(); }
  Expr key_of(const Expr& bits) const { return bits ^ ((bits >> (type_.bits() - 1)) & top_); }
  // Or 0, unless it is `present`.
  Expr value_of(const Expr& bits, const Expr& present) const {
    return Halide::cast<double>(Halide::reinterpret(type_, Halide::select(present, bits, 0)));
  }

  Histogram histogram_of(const Expr& length, const Partition& partition) const {
    const int together = partition.steps_together;
    const Expr step_count = Halide::min((length - 1) / (partition.lanes * together) + 1,
                                        partition.most_steps / together) *
                            together;
    return {length, {n}, kBins, 1, {partition.lanes, 1, step_count, partition.ways}};
  }

  void define_range() {
    const auto cover = [&](const Halide::FuncRef& own, const Halide::Tuple& other) {
      Halide::FuncRef target = own;
      target = {top_, -top_};
      target = {Halide::min(own[0], other[0]), Halide::max(own[1], other[1])};
    };
    const Expr bits = bits_(lane, 0, steps, piece, n);
    const auto key_or = [&](const Expr& otherwise) {
      return Halide::select(is_finite(bits), key_of(bits), otherwise);
    };
    cover(lane_range(lane, piece, n), {key_or(top_), key_or(-top_)});
    cover(piece_range(piece, n), lane_range(lanes, piece, n));
    cover(share_range(lane, n),
          piece_range(Halide::min(pieces * kShares + lane, counts.pieces - 1), n));
    cover(range(n), share_range(shares, n));

    const Expr is_empty = range(n)[0] == top_;
    const auto end = [&](int side) { return value_of(key_of(range(n)[side]), !is_empty); };
    const Expr size = Halide::max(-end(0), end(1));
    const Expr scale = type_.bits() == 32
                           ? real(1)
                           : Halide::select(size > real(0x1p500), real(0x1p-600),
                                            size < real(0x1p-500), real(0x1p600), real(1));
    const Expr span = Halide::select(has_bytes_, real(kBins),
                                     Halide::strict_float(end(1) * scale - end(0) * scale));
    grid(n) = {end(0) * scale, span, kBins / Halide::max(span, real(1e-200)),
               Halide::cast<int>(is_empty), scale};
  }

  void define_counts() {
    const Expr bits = bits_(lane, counts.slot, counts.step, piece, n);
    Expr value = value_of(bits, is_finite(bits));
    if (type_.bits() == 64) value *= grid(n)[4];
    // A value on an edge belongs to the upper bin, however the product rounds.
    const Expr place = Halide::strict_float(value - grid(n)[0]) * grid(n)[2] + real(1e-9);
    const Expr own = Halide::clamp(Halide::cast<int>(place), 0, kBins - 1);
    counts.define(counts.place(),
                  Halide::select(is_finite(bits), counts.counter_of(own), counts.spill()));
  }

  // Sums are exact, so cuts between the same two classes tie, and the first is taken.
  void define_choice() {
    using Halide::cast;
    // {count, sum}
    const auto own = [&](const Expr& at) {
      const Expr count = cast<int64_t>(counts.total(at, n));
      return Halide::Tuple(count, count * at);
    };
    const Expr zero = cast<int64_t>(0);
    group_sums(bin, n) = {zero, zero};
    group_sums(bin, n) += own(bin * kGroup + some);
    // Those of the bins up to this one, and then those of all.
    const Expr group = bin / kGroup;
    const Expr mate = group * kGroup + some;
    const auto below = [&](int i) {
      return Halide::select(some < group, group_sums(some, n)[i], zero) +
             Halide::select(mate <= bin, own(mate)[i], zero);
    };
    classes(bin, n) = {zero, zero, zero, zero};
    classes(bin, n) +=
        Halide::Tuple(below(0), below(1), group_sums(some, n)[0], group_sums(some, n)[1]);
    const Halide::Tuple found = classes(bin, n);
    const Halide::Tuple sums{found[0], found[1], found[2] - found[0], found[3] - found[1]};
    const auto sum = [&](int index) { return cast<double>(sums[index]); };
    const Expr gap = sum(1) * sum(2) - sum(3) * sum(0);
    separation(bin, n) = Halide::select(
        has_bytes_, separation_of({sums[0], sums[1]}, {sums[2], sums[3]}, grid(n)[0]),
        gap * gap / Halide::max(sum(0) * sum(2), real(1)));

    // {bin, separation}
    const auto keep_best = [&](const Halide::FuncRef& so_far, const Halide::Tuple& other) {
      Halide::FuncRef target = so_far;
      target = {0, real(0)};
      target = {Halide::select(other[1] > so_far[1], other[0], so_far[0]),
                Halide::max(other[1], so_far[1])};
    };
    keep_best(group_best(bin, n), {bin * kGroup + some, separation(bin * kGroup + some, n)});
    keep_best(best(n), group_best(some, n));
    const Expr place = cast<double>(best(n)[0]) + Halide::select(has_bytes_, real(0), real(0.5));
    const Expr centre =
        Halide::strict_float((grid(n)[0] + place / kBins * grid(n)[1]) / grid(n)[4]);
    const Expr nan = infinity() | (infinity() >> 1);
    output(n) = Halide::reinterpret(type_, Halide::select(grid(n)[3] != 0, nan, to_bits(centre)));
  }

  Halide::Func bits_{"bits"};
  Halide::Type type_;
  Expr top_, has_bytes_;
};

Otsu::Partition cpu_partition(const Knobs& knobs);
Otsu::Partition gpu_partition(const Knobs& knobs);
void schedule_cpu(Otsu& p, const Knobs& knobs);
void schedule_gpu(Otsu& p, const Knobs& knobs);

}  // namespace foveal
