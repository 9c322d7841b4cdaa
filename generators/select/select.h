// Numbers the rows that are kept, and looks up each pixel's.
#pragma once

#include <Halide.h>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"

namespace foveal {

// Rows are packed into the bits of words, and words make groups, so only the groups need a scan.
struct Select {
  static constexpr int kSize = 32;  // Of a word, and of a group.

  Halide::Var pixel{"pixel"}, entry{"entry"}, word{"word"}, group{"group"}, n{"n"};
  Halide::Func words{"words"}, in_group{"in_group"}, before{"before"}, number{"number"};
  Halide::Func output{"selected"}, count{"count"};

  // `labels` is (pixel, n) and `keep` (row, n). Labels above `largest` have no row. If it
  // `is_lazy`, only a pixel that has one looks it up.
  Select(const Halide::ImageParam& labels, const Halide::ImageParam& keep,
         const Halide::Expr& largest, bool is_lazy) {
    using Halide::cast;
    using Halide::Expr;
    const Expr rows = keep.width();
    const Expr groups = (rows - 1) / (kSize * kSize) + 1;
    const Halide::RDom part(0, kSize, "part"), step(1, groups, "step");
    const auto ones = [](const Expr& bits) { return cast<int>(Halide::popcount(bits)); };

    const Expr row = word * kSize + part;
    const Expr is_kept = row < rows && keep(Halide::min(row, rows - 1), n) != 0;
    words(word, n) = Halide::sum(cast<uint32_t>(is_kept) << cast<uint32_t>(part));
    // Through this word.
    const Expr earlier = words(word / kSize * kSize + part, n);
    in_group(word, n) = Halide::sum(select(part <= word % kSize, ones(earlier), 0));
    before(group, n) = 0;
    before(step, n) = before(step - 1, n) + in_group(step * kSize - 1, n);
    count(n) = before(groups, n);

    const Expr rest = words(entry / kSize, n) >> cast<uint32_t>(entry % kSize);
    const Expr rank = before(entry / (kSize * kSize), n) + in_group(entry / kSize, n) - ones(rest);
    number(entry, n) = select((rest & 1) != 0, rank + 1, 0);

    const Expr label = labels(pixel, n);
    const Expr has_row = label != 0 && cast<uint64_t>(label) <= cast<uint64_t>(largest);
    const Expr own = number(Halide::clamp(cast<int>(label - 1), 0, rows - 1), n);
    output(pixel, n) = is_lazy ? when(has_row, own) : select(has_row, own, 0);
  }
};

void schedule_cpu(Select& p, const Knobs& knobs);
void schedule_gpu(Select& p, const Knobs& knobs);

}  // namespace foveal
