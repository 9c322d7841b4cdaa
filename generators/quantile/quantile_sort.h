// Sorts each row's keys, a digit at a time from the lowest, and reads every quantile off them.
#pragma once

#include <Halide.h>

#include <string>
#include <vector>

#include "generators/common/knobs.h"
#include "generators/quantile/ranks.h"

namespace foveal {

struct SortedQuantile : Selection {
  // `placed` holds the keys in the order of one more digit. Before them, at negative places, it
  // keeps where each digit's next key goes, since an update writes to only one Func.
  struct Pass {
    Halide::Func counts, starts, placed;
  };

  Halide::Var element{"element"}, digit{"digit"};
  Halide::Func keys{"keys"}, nan_count{"nan_count"};
  std::vector<Pass> passes;

  SortedQuantile(const Ranks& ranks, int bits) {
    using Halide::Expr;
    const Expr last = ranks.length() - 1;
    const Halide::RDom each(0, ranks.length(), "each");
    const auto in_row = [&](const Expr& at) { return Halide::unsafe_promise_clamped(at, 0, last); };
    keys(element, row, batch) = ranks.key_at(element, row, batch);
    nan_count(row, batch) = 0;
    if (ranks.is_float()) {
      nan_count(row, batch) +=
          Halide::cast<int>(ranks.top_key_is_nan() && keys(each, row, batch) == ranks.top_key());
    }

    Halide::Func sorted = keys;
    for (int shift = 0; shift < ranks.key_bits(); shift += bits) {
      const int digits = 1 << std::min(bits, ranks.key_bits() - shift);
      const Expr key = sorted(each, row, batch);
      const Expr own =
          Halide::cast<int>(Halide::cast<uint16_t>((key ^ ranks.lowest_key()) >> shift)) % digits;
      const std::string suffix = "_" + std::to_string(passes.size());
      auto& [counts, starts, placed] =
          passes.emplace_back(Pass{Halide::Func("counts" + suffix), Halide::Func("starts" + suffix),
                                   Halide::Func("placed" + suffix)});
      counts(digit, row, batch) = 0;
      counts(own, row, batch) += 1;
      const Halide::RDom later(1, digits - 1, "later"), all(0, digits, "all");
      starts(digit, row, batch) = 0;
      starts(later, row, batch) = starts(later - 1, row, batch) + counts(later - 1, row, batch);

      placed(element, row, batch) = Halide::undef(key.type());
      placed(all - digits, row, batch) = Halide::cast(key.type(), starts(all, row, batch));
      const Expr next = placed(own - digits, row, batch);
      placed(Halide::scatter(own - digits, in_row(Halide::cast<int>(next))), row, batch) =
          Halide::gather(next + 1, key);
      sorted = placed;
    }

    const Expr missing = nan_count(row, batch);
    const auto key_on = [&](int side) -> Expr {
      return sorted(Halide::clamp(ranks.rank(share, side, missing), 0, last), row, batch);
    };
    output(row, batch, share) = ranks.result(share, key_on(0), key_on(1), missing);
  }
};

int digit_bits(const Knobs& knobs);
void schedule_cpu(SortedQuantile& p, const Knobs& knobs);

}  // namespace foveal
