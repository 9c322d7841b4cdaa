// Otsu's threshold of each row of integers with over 8 bits: the last value of the lower class.
//
// 16-bit values each have a bin. Wider ones, which come as doubles, are cut between coarse bins
// first, and then between the single values around that cut.
#pragma once

#include <Halide.h>

#include <functional>
#include <string>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"
#include "generators/threshold/separation.h"

namespace foveal {

struct WideOtsu {
  static constexpr int kBlock = 256, kBins = kBlock * kBlock;

  // `total` sums, per bin and piece of a row, what each element's `entry` {bin, amount} adds.
  struct Tally {
    Halide::Func entry, total;
    Halide::RDom element;
  };

  Halide::Var lane{"lane"}, piece{"piece"}, n{"n"};
  std::vector<Tally> tallies;
  std::vector<Halide::Func> reductions;  // Of (lane, n), each a serial loop.
  Halide::Func output{"thresholds"};

  explicit WideOtsu(const Halide::ImageParam& rows)
      : rows_(rows),
        length_(rows.dim(0).extent()),
        pieces_(Halide::clamp(length_ / (4 * kBins), 1, 16)) {
    using Halide::cast;
    if (!rows.type().is_float()) {
      output(n) = cast<float>(best_cut([](const Expr& value) { return value; }, {}, real(0)));
      return;
    }
    const Expr lowest = -largest([](const Expr& value) { return -value; });
    const Expr range = largest([](const Expr& value) { return value; }) - lowest;
    // A row's sum must fit 64 bits, so a range past 32 bits takes coarser steps.
    const Expr scale = real(0x1p32 - 1) / Halide::max(range, real(0x1p32 - 1));
    const Function steps = [&](const Expr& value) {
      return cast<int64_t>(Halide::strict_float((value - lowest) * scale));
    };
    const Expr is_near_zero = Halide::abs(lowest) + range < real(0x1p32);
    const Expr origin = Halide::select(is_near_zero, lowest, real(0));

    const Expr shift =
        32 - Halide::count_leading_zeros(cast<uint32_t>(cast<int64_t>(range * scale) >> 16));
    const Expr coarse =
        best_cut([&](const Expr& value) { return steps(value) >> shift; }, steps, origin);
    const Expr first = (cast<int64_t>(coarse + 1) << shift) - kBins / 2;
    const Expr last =
        first + best_cut([&](const Expr& value) { return steps(value) - first; }, steps, origin);
    output(n) = largest(
        [&](const Expr& value) { return Halide::select(steps(value) <= last, value, lowest); });
  }

 private:
  using Expr = Halide::Expr;
  using Function = std::function<Expr(const Expr& value)>;

  Halide::Func reduction(const std::string& name) {
    return reductions.emplace_back(name + "_" + std::to_string(reductions.size()));
  }

  // Element `index` of part `part` of a row, where each has `size`. Padding repeats the last.
  Expr element_at(const Expr& part, const Expr& size, const Expr& index) const {
    const Expr flat = Halide::cast<int64_t>(part) * size + index;
    const Expr inside = Halide::cast<int>(Halide::min(flat, length_ - 1));
    return rows_(Halide::unsafe_promise_clamped(inside, 0, length_ - 1), n);
  }

  Expr largest(const Function& of) {
    constexpr int kShare = 128;
    const auto stage = [&](const Expr& count, const Function& term) {
      const Halide::RDom each(0, count, "each");
      Halide::Func most = reduction("largest");
      most(lane, n) = real(-0x1p65);
      most(lane, n) = Halide::max(most(lane, n), term(each));
      return most;
    };
    const Expr size = (length_ - 1) / (kShare * kShare) + 1;
    Halide::Func most = stage(size, [&](const Expr& i) { return of(element_at(lane, size, i)); });
    for (int round = 0; round < 2; ++round) {
      most = stage(kShare, [&](const Expr& i) -> Expr { return most(lane * kShare + i, n); });
    }
    return most(0, n);
  }

  Halide::Func tally(const Function& bin, const Function& amount) {
    const std::string suffix = std::to_string(tallies.size());
    const Expr size = (length_ - 1) / pieces_ + 1;
    Tally t{Halide::Func("entry_" + suffix), Halide::Func("tally_" + suffix), {0, size, "element"}};
    const Expr value = element_at(piece, size, lane);
    const Expr own = amount(value);
    const Expr zero = Halide::Internal::make_zero(own.type());
    t.entry(lane, piece, n) = {Halide::cast<int>(Halide::clamp(bin(value), 0, kBins - 1)),
                               Halide::select(lane < length_ - piece * size, own, zero)};
    const Halide::Tuple entry = t.entry(t.element, piece, n);
    t.total(lane, piece, n) = zero;
    t.total(Halide::unsafe_promise_clamped(entry[0], 0, kBins - 1), piece, n) += entry[1];
    return tallies.emplace_back(t).total;
  }

  // The last bin of the lower class. The outer bins take all beyond them. Without `amount`, a value
  // is its bin.
  Expr best_cut(const Function& bin, const Function& amount, const Expr& origin) {
    using Halide::cast;
    using Halide::select;
    using Halide::Tuple;
    const Expr zero = cast<int64_t>(0);
    // Of pairs {count, sum}.
    const auto summed = [&](const std::string& name, const Tuple& term) {
      Halide::Func sums = reduction(name);
      sums(lane, n) = {zero, zero};
      sums(lane, n) = {sums(lane, n)[0] + term[0], sums(lane, n)[1] + term[1]};
      return sums;
    };
    const Halide::RDom part(0, pieces_, "part"), each(0, kBlock, "each");
    const Expr count = cast<int64_t>(tally(bin, [](const Expr&) { return 1; })(lane, part, n));
    const Halide::Func bins =
        summed("bins", {count, amount ? tally(bin, amount)(lane, part, n) : count * lane});
    const Tuple own = bins(lane * kBlock + each, n);
    const Halide::Func blocks = summed("blocks", own);
    const Halide::Func before = summed("before", {select(each < lane, blocks(each, n)[0], zero),
                                                  select(each < lane, blocks(each, n)[1], zero)});

    // {the lower class's count and sum, the best separation so far, its bin}
    Halide::Func scan = reduction("scan");
    scan(lane, n) = {before(lane, n)[0], before(lane, n)[1], real(-1), 0};
    const Tuple so_far = scan(lane, n);
    const std::array lower{so_far[0] + own[0], so_far[1] + own[1]};
    const Tuple all = before(kBlock, n);
    const Expr separation = separation_of(lower, {all[0] - lower[0], all[1] - lower[1]}, origin);
    // An empty bin is no cut.
    const Expr score = when(own[0] > 0, separation) - select(own[0] > 0, real(0), real(1));
    scan(lane, n) = {lower[0], lower[1], Halide::max(score, so_far[2]),
                     select(score > so_far[2], lane * kBlock + each, so_far[3])};

    Halide::Func best = reduction("best");
    best(lane, n) = {real(-1), 0};
    best(lane, n) = {
        Halide::max(scan(each, n)[2], best(lane, n)[0]),
        select(scan(each, n)[2] > best(lane, n)[0], scan(each, n)[3], best(lane, n)[1])};
    return best(0, n)[1];
  }

  Halide::ImageParam rows_;
  Expr length_, pieces_;
};

void schedule_cpu(WideOtsu& p, const Knobs& knobs);
void schedule_gpu(WideOtsu& p, const Knobs& knobs);

}  // namespace foveal
