// Joins runs into components.
#include "runtime/ops/label/cpu/equal_values.h"
#include "runtime/ops/label/cpu/labeller.h"

namespace foveal::cpu {
namespace {

// Whether a run of the upper row starts after each of the lower row's, and no later than its next.
bool is_interleaved(Word lower_starts, Word upper_starts) {
  const Word both = lower_starts | upper_starts;
  return ((~both + (lower_starts << 1)) & both & ~upper_starts) == 0;
}

// Enters the runs that start in a word. Those in `joined` touch the row above there.
struct RunStarter {
  Forest forest;
  int32_t first_of_strip, area;

  void operator()(const RowPair& pair, const Pixels<Word>& lower, const Pixels<Word>& upper,
                  Word joined) const {
    int32_t run = pair.lower_run;
    // Stripes, chequers and dither go a vector at a time.
    const int count = count_bits(lower.starts);
    if (count >= 16 && joined == 0) {
      for (int i = 0; i < count; ++i) forest.set_value(run + i, area);
      return;
    }
    if (count >= 16 && joined == lower.starts) {
      const int32_t other = pair.upper_in(upper, through_lowest(joined));
      const int32_t last = pair.upper_in(upper, ~Word{0} >> __builtin_clzll(joined));
      if (last - other == count - 1 && is_interleaved(lower.starts, upper.starts))
        return forest.start_in_step(run, other, count);
    }
    for (Word bits = lower.starts; bits != 0; bits &= bits - 1) {
      forest.start(run++, std::max(pair.upper_in(upper, through_lowest(bits)), first_of_strip),
                   (joined & bits & -bits) != 0, area);
    }
  }
};

// Enters a binary row's runs while joining them to the row above, most of them without a union.
template <typename Join>
void start_row(RowPair pair, const Word* two_above, bool diagonals, const RunStarter& start,
               Join join) {
  pair.for_each_word([&](int index, const Pixels<Word>& lower, const Pixels<Word>& upper) {
    const Contacts<Word> contacts(lower, upper, diagonals, false);
    start(pair, lower, upper, contacts.lower_starts);
    const Word needless = two_above != nullptr ? joined_from_above(upper, two_above[index]) : 0;
    pair.for_each_contact(lower, upper, contacts.upper_starts & ~needless, join);
  });
}

}  // namespace

// Calls join(run of `row`, run of the other) for the pairs that touch in a binary image.
template <typename Join>
void Labeller::join_rows(int32_t row, const RowBehind& other, Join join) const {
  if (strips_.is_empty(row) || strips_.is_empty(other.row)) return;
  RowPair pair = strips_.pair(row, other.row);
  pair.for_each_word([&](int index, const Pixels<Word>& lower, const Pixels<Word>& upper) {
    const Contacts<Word> contacts(lower, upper, other.diagonals, false);
    Word bits = contacts.lower_starts | contacts.upper_starts;
    if (other.bridge_behind >= 0 && bits != 0) {
      bits &= ~other.needless(strips_.row(other.bridge_behind)[index],
                              strips_.row(other.bridge_beside)[index]);
    }
    pair.for_each_contact(lower, upper, bits, join);
  });
}

template <typename Join>
void Labeller::join_behind(int32_t row, int32_t y, Join join) const {
  if (strips_.is_empty(row)) return;
  if (job_.values.present()) return EqualValues(job_, strips_).join_behind(row, y, join);
  for_each_row_behind(job_.size, job_.rules, row, y,
                      [&](const RowBehind& other) { join_rows(row, other, join); });
}

// Leaves each root with the area of its part, or with 1 where no filter asks.
void Labeller::join_strip(const Strip& strip) const {
  const Forest forest = forest_;
  const Rules& rules = job_.rules;
  const int32_t first = strips_.first_run(strip.top);
  const int32_t last = strips_.first_run(strip.bottom);
  if (first == last) return;
  const RunStarter start{forest, first, rules.filters() ? 0 : 1};
  forest.set_value(first, start.area);  // `start` may read it before the walk reaches it.
  bool has_merged = false;              // Until then every run points at its root.
  const auto unite = [&](int32_t a, int32_t b) {
    forest.unite(a, b, [&](int32_t /*kept*/, int32_t /*gone*/) { has_merged = true; });
  };
  for (int32_t row = strip.top, y = row % job_.size.height; row < strip.bottom; ++row, ++y) {
    if (y == job_.size.height) y = 0;
    const int32_t rows_above = std::min(y, row - strip.top);
    if (rows_above == 0) {
      for (int32_t run = strips_.first_run(row); run < strips_.first_run(row + 1); ++run)
        forest.set_value(run, start.area);
    } else if (job_.values.present() && strips_.repeats_row_above(row)) {
      const int32_t above = strips_.first_run(row - 1), own = strips_.first_run(row);
      forest.start_in_step(own, above, own - above);
    } else if (job_.values.present()) {
      EqualValues(job_, strips_).join_above(row, start, unite);
    } else if (!strips_.is_empty(row)) {
      const bool diagonals = rules.diagonals();
      const Word* two_above = diagonals && rows_above > 1 ? strips_.row(row - 2).words : nullptr;
      start_row(strips_.pair(row, row - 1), two_above, diagonals, start, unite);
    }
    if (row - y > strip.top) join_behind(row, y, unite);
  }
  if (has_merged) forest.flatten(first, last);
  if (!rules.filters()) return;
  strips_.for_each_run(strip, [&](const Run& run) {
    const int32_t root = forest.hop(run.index);
    forest.set_value(root, forest.value(root) + run.right - run.left);
  });
}

void Labeller::join_seams() {
  const auto join = [&](int32_t lower, int32_t upper) {
    // Starting from the strips' roots leaves every other run pointing within its own strip.
    forest_.unite(forest_.hop(lower), forest_.hop(upper), [&](int32_t kept, int32_t gone) {
      forest_.set_value(kept, forest_.value(kept) + forest_.value(gone));
      merged_.push_back({gone, 0, 0});
    });
  };
  const auto join_starts = [&](const RowPair& pair, const Pixels<Word>& lower,
                               const Pixels<Word>& upper,
                               Word bits) { pair.for_each_contact(lower, upper, bits, join); };
  for (const Strip& strip : strips_.all()) {
    if (strip.top == 0) continue;
    if (job_.size.depth > 1) {
      for (int32_t y = 0; y < job_.size.height; ++y) join_behind(strip.top + y, y, join);
    } else if (job_.values.present()) {
      EqualValues(job_, strips_).join_above(strip.top, join_starts, join);
    } else {
      join_rows(strip.top, {strip.top - 1, job_.rules.diagonals(), -1, -1}, join);
    }
  }
  for (Merged& part : merged_) part.root = forest_.find(part.run);
}

Labeller::Labeller(const ComponentJob& job, const Masks& masks, int strips)
    : job_(job),
      strips_(job, masks, strips),
      entries_(make_scratch<int32_t>(*job.call, strips_.first_run(job.size.rows()))),
      forest_(entries_.get()) {
  strips_.in_parallel([&](const Strip& strip) { join_strip(strip); });
  strips_.alone([&] { join_seams(); });
  if (job.rules.clear_border) drop_border();
  if (job.ranks_wide_values()) {
    drop_all_but_largest_of_wide_values();
  } else if (job.rules.ranks()) {
    drop_all_but_largest();
  }
  number();
}

}  // namespace foveal::cpu
