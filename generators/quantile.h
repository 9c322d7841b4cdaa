// Exact quantiles of float rows by radix selection: each pass over a row counts one more digit of
// an order-preserving key, among the elements that share the digits found so far.
#pragma once

#include <Halide.h>

#include <limits>
#include <string>
#include <vector>

#include "foveal/foveal.h"
#include "generators/float_bits.h"

namespace foveal {

struct Quantile {
  // How a row is dealt out. Counts are integers, so no choice here changes the result.
  struct Partition {
    int passes;           // 2 or 3.
    int lanes, slots;     // A step takes lanes * slots consecutive elements.
    Halide::Expr steps;   // Per piece; each piece is counted on its own.
    int first_pass_ways;  // Neighbours often share a digit, so they take turns among 1, 2, 4 or 8
                          // tables.
  };

  struct Request {
    Halide::Expr q, method, nan_policy;
    Halide::Expr opaque_zero;  // A uint64 0 that the compiler cannot see.
  };

  static constexpr int kGroup = 32;  // Bins are searched by group, then within one.

  // `side` is 0 for the lower of the two elements that the quantile lies between, 1 for the upper.
  struct Pass {
    int bins = 0, counters = 0;
    Halide::Func counter, partial, histogram, group_total, group_search, bin_search, found;
    Halide::RDom element, merge;
  };

  Halide::Var lane{"lane"}, slot{"slot"}, step{"step"}, piece{"piece"}, row{"row"};
  Halide::Var bin{"bin"}, group{"group"}, side{"side"};
  Partition partition;
  std::vector<Pass> passes;
  Halide::Func output{"quantile"};

  Quantile(const Halide::ImageParam& rows, const Request& request, const Partition& partition)
      : partition(partition), request_(request), length_(rows.dim(0).extent()) {
    define_keys(rows);
    int remaining = 32;
    for (int left = partition.passes; left > 0; --left) {
      const int bits = (remaining + left - 1) / left;
      remaining -= bits;
      define_pass(bits, remaining);
    }
    define_output();
  }

 private:
  using Expr = Halide::Expr;
  static constexpr int kSpill = 16;  // Counters for elements that are out of the running.

  void define_keys(const Halide::ImageParam& rows) {
    const int per_step = partition.lanes * partition.slots;
    const Expr per_piece = partition.steps * per_step;
    pieces_ = (length_ - 1) / per_piece + 1;
    // Counting from the piece's start keeps the last piece's padding from overflowing.
    const Expr start = piece * per_piece;
    const Expr within = step * per_step + slot * partition.lanes + lane;
    const Expr last = length_ - 1 - start;
    in_row_ = Halide::likely(within <= last);
    const Expr index = start + Halide::min(Halide::likely(within), last);
    const Expr bits = bits_of(rows(Halide::unsafe_promise_clamped(index, 0, length_ - 1), row));

    // NaN takes the top key, and with it a first digit of its own, unless it counts as zero.
    const Expr sanitize = request_.nan_policy == FOVEAL_NAN_SANITIZE;
    const Expr largest = Halide::select(sanitize, kInfinityBits - 1, kInfinityBits);
    const Expr key = Halide::select(is_nan_bits(bits), Halide::select(sanitize, 0, kMagnitudeMask),
                                    Halide::clamp(order_key(bits), -1 - largest, largest));
    key_ = flip_sign(Halide::reinterpret<uint32_t>(key));
  }

  void define_pass(int bits, int shift) {
    using Halide::cast;
    using Halide::select;
    const std::string suffix = std::to_string(passes.size());
    const auto named = [&](const char* name) { return Halide::Func(name + suffix); };
    const bool first = passes.empty();
    Pass p{1 << bits,
           0,
           named("counter"),
           named("partial"),
           named("histogram"),
           named("group_total"),
           named("group_search"),
           named("bin_search"),
           named("found"),
           {},
           {}};
    const int tables = first ? partition.first_pass_ways : 2;
    p.counters = tables * p.bins + kSpill;
    const auto prefix = [&](const Expr& of_side) -> Expr {
      return first ? Expr(0U) : passes.back().found(of_side, row)[0];
    };

    // Every element adds to exactly one counter, so time does not depend on branches.
    const Expr digit = cast<int>((key_ >> shift) & (p.bins - 1));
    const Expr spill = tables * p.bins + (lane & (kSpill - 1));
    Expr counter = (lane & (tables - 1)) * p.bins + digit;
    if (!first) {
      const Expr known = key_ >> (shift + bits);
      counter = select(known == prefix(0), digit, known == prefix(1), p.bins + digit, spill);
    }
    p.counter(lane, slot, step, piece, row) = select(in_row_, counter, spill);

    p.element = Halide::RDom(0, partition.lanes, 0, partition.slots, 0, partition.steps, "element");
    p.partial(bin, piece, row) = 0;
    p.partial(Halide::unsafe_promise_clamped(
                  p.counter(p.element.x, p.element.y, p.element.z, piece, row), 0, p.counters - 1),
              piece, row) += 1;

    p.merge = Halide::RDom(0, tables * p.bins, 0, pieces_, "merge");
    const Expr partial = p.partial(p.merge.x, p.merge.y, row);
    p.merge.where(partial != 0);
    p.histogram(bin, row) = 0;
    p.histogram(first ? p.merge.x % p.bins : Expr(p.merge.x), row) += partial;

    if (first) nan_count_ = p.histogram(p.bins - 1, row);
    // While both sides share a prefix, the lower side's table has counted for both.
    const Expr table = first ? 0 : select(prefix(side) == prefix(0), 0, p.bins);
    const Expr rank = first ? wanted_rank() : passes.back().found(side, row)[1];
    const Halide::RDom in_group(0, kGroup, "in_group");
    p.group_total(group, side, row) = 0;
    p.group_total(group, side, row) += p.histogram(table + group * kGroup + in_group, row);

    const int groups = p.bins / kGroup;
    define_search(p.group_search, groups, rank,
                  [&](const Expr& at) -> Expr { return p.group_total(at, side, row); });
    const Expr base = Halide::clamp(p.group_search(side, row)[0], 0, groups - 1) * kGroup;
    define_search(p.bin_search, kGroup, p.group_search(side, row)[1],
                  [&](const Expr& at) -> Expr { return p.histogram(table + base + at, row); });
    p.found(side, row) = {
        (prefix(side) << bits) | cast<uint32_t>(base + p.bin_search(side, row)[0]),
        p.bin_search(side, row)[1]};
    passes.push_back(p);
  }

  // search(side, row) = {the entry that holds element number `rank`, its rank there, unused}.
  template <typename CountAt>
  void define_search(Halide::Func& search, int entries, const Expr& rank, CountAt count_at) {
    const Halide::RDom at(0, entries, "at");
    search(side, row) = {0, rank, rank};
    const Halide::Tuple state = search(side, row);
    const Expr beyond = state[2] - count_at(at);
    search(side, row) = {state[0] + Halide::select(beyond >= 0, 1, 0),
                         Halide::select(beyond >= 0, beyond, state[1]), beyond};
  }

  // Rounds a product before it is added to: GPU code would otherwise fuse the two.
  Expr rounded(const Expr& product) const {
    return Halide::reinterpret<double>(Halide::reinterpret<uint64_t>(product) ^
                                       request_.opaque_zero);
  }

  Expr position() const {
    return rounded(request_.q * Halide::cast<double>(Halide::max(length_ - nan_count_ - 1, 0)));
  }

  Expr wanted_rank() const {
    const Expr at = position();
    const Expr method = request_.method;
    return Halide::cast<int>(Halide::select(
        method == FOVEAL_METHOD_NEAREST, Halide::round(at),
        method == FOVEAL_METHOD_HIGHER || (side == 1 && method != FOVEAL_METHOD_LOWER),
        Halide::ceil(at), Halide::floor(at)));
  }

  void define_output() {
    using Halide::cast;
    using Halide::select;
    const auto neighbour = [&](int of_side) {
      const Expr key = flip_sign(passes.back().found(of_side, row)[0]);
      return order_key(Halide::reinterpret<int32_t>(key));
    };
    const Expr low = neighbour(0);
    const Expr high = neighbour(1);
    const Expr a = cast<double>(float_of(low));
    const Expr b = cast<double>(float_of(high));
    const Expr t = select(request_.method == FOVEAL_METHOD_MIDPOINT, real(0.5),
                          position() - Halide::floor(position()));
    // Starting from the nearer neighbour keeps the result between the two.
    const Expr between = Halide::strict_float(
        select(t < real(0.5), a + rounded((b - a) * t), b - rounded((b - a) * (1 - t))));
    const Expr undefined =
        nan_count_ == length_ || (nan_count_ > 0 && request_.nan_policy == FOVEAL_NAN_PROPAGATE);
    output(row) = float_of(select(undefined, kNanBits,                                      //
                                  low == high, low,                                         //
                                  !is_finite_bits(low) && !is_finite_bits(high), kNanBits,  //
                                  !is_finite_bits(low), low,                                //
                                  !is_finite_bits(high), high, bits_of(cast<float>(between))));
  }

  // Between signed and unsigned order.
  static Expr flip_sign(const Expr& key) { return key ^ Expr(0x80000000U); }

  Request request_;
  Expr length_, pieces_, in_row_, key_, nan_count_;
};

}  // namespace foveal
