// Finds the runs that join where only equal values do. The mask says which pixels equal those above
// and behind them, so values are read only for diagonal contacts that nothing else implies.
#pragma once

#include "runtime/ops/label/cpu/strips.h"

namespace foveal::cpu {

// Each method calls join(run of `row`, run of the other row) for enough pairs to join them all.
class EqualValues {
 public:
  EqualValues(const ComponentJob& job, const Strips& strips) : job_(job), strips_(strips) {}

  // Leaves the contacts where a run of `row` starts to start(the pair, lower, upper, their bits).
  template <typename Start, typename Join>
  void join_above(int32_t row, Start start, Join join) const {
    const Word* differs = strips_.differs_from_above(row);
    const bool diagonals = job_.rules.diagonals();
    RowPair pair = strips_.pair(row, row - 1);
    pair.for_each_word([&](int index, const Pixels<Word>& lower, const Pixels<Word>& upper) {
      Contacts<Word> contacts(lower, upper, diagonals, true);
      start(pair, lower, upper, contacts.lower_starts & ~differs[index]);
      keep_corners(contacts, differs[index], differs[index]);
      visit({row, row - 1, index, pair, lower, upper}, contacts.upper_starts & ~differs[index], 0,
            contacts, join);
    });
  }

  // For row `y` of a slice that is not the first.
  template <typename Join>
  void join_behind(int32_t row, int32_t y, Join join) const {
    const bool repeats = y > 0 && strips_.repeats_row_above(row) &&
                         strips_.repeats_row_above(row - job_.size.height);
    if (!repeats) join_straight_behind(row, y, join);
    if (!job_.rules.diagonals()) return;
    if (y > 0 && !repeats) join_aslant(row, -1, join);
    if (y + 1 < job_.size.height) join_aslant(row, 1, join);
  }

 private:
  struct Place {
    int32_t row, other;
    int index;
    const RowPair& pair;
    const Pixels<Word>&lower, &upper;
  };

  // Each pixel's left neighbour's bit. That of another word counts as set.
  static Word or_left(Word bits) { return bits << 1 | 1; }

  // Keeps the corners whose two pixels are both open.
  static void keep_corners(Contacts<Word>& contacts, Word lower_open, Word upper_open) {
    contacts.lower_corners &= lower_open & or_left(upper_open);
    contacts.upper_corners &= upper_open & or_left(lower_open);
  }

  // The straight contacts in `equal` join. Those in `unknown`, and the corners, may.
  template <typename Join>
  void visit(const Place& at, Word equal, Word unknown, const Contacts<Word>& contacts,
             Join join) const {
    const auto join_runs = [&](Word lower, Word upper) {
      join(at.pair.lower_in(at.lower, lower), at.pair.upper_in(at.upper, upper));
    };
    at.pair.for_each_contact(at.lower, at.upper, equal, join);
    const int32_t x = at.index * kWordBits;
    const auto same = [&](int lower, int upper) {
      return job_.values.at(at.row, x + lower) == job_.values.at(at.other, x + upper);
    };
    contacts.for_each(unknown, same, join_runs);
  }

  template <typename Join>
  void join_straight_behind(int32_t row, int32_t y, Join join) const {
    const int32_t behind = row - job_.size.height;
    const Word* differs = strips_.differs_from_behind(row);
    const Word* above = strips_.differs_from_above(row);
    const Word* above_behind = strips_.differs_from_above(behind);
    const Word first_row = y > 0 ? 0 : ~Word{0};
    const bool diagonals = job_.rules.diagonals();
    RowPair pair = strips_.pair(row, behind);
    pair.for_each_word([&](int index, const Pixels<Word>& lower, const Pixels<Word>& upper) {
      Contacts<Word> contacts(lower, upper, diagonals, true);
      // Where both pixels equal those above them, that pair has joined the runs already.
      const Word is_new = above[index] | above_behind[index] | first_row;
      Word joined = ~is_new;
      Word overlap = lower.continuing() & upper.continuing();
      for (int step = 1; step <= 8; step *= 2) {
        joined |= (joined & overlap) >> step;
        overlap &= overlap << step;
      }
      contacts.lower_corners &= above[index] | or_left(above_behind[index]) | first_row;
      contacts.upper_corners &= above_behind[index] | or_left(above[index]) | first_row;
      keep_corners(contacts, differs[index], differs[index]);
      const Word straight = contacts.lower_starts | contacts.upper_starts;
      visit({row, behind, index, pair, lower, upper}, straight & ~differs[index] & ~joined, 0,
            contacts, join);
    });
  }

  // The row behind and a `step` down. Two rows lie between the pair, and a pixel that equals its
  // neighbour in either is joined through that one.
  template <typename Join>
  void join_aslant(int32_t row, int32_t step, Join join) const {
    const int32_t behind = row - job_.size.height, lowest = std::max(step, 0);
    const Word* lower_behind = strips_.differs_from_behind(row);
    const Word* lower_beside = strips_.differs_from_above(row + lowest);
    const Word* upper_ahead = strips_.differs_from_behind(row + step);
    const Word* upper_beside = strips_.differs_from_above(behind + lowest);
    const bool diagonals = job_.rules.reach == 3;
    RowPair pair = strips_.pair(row, behind + step);
    const auto is_open = [&](int index) {
      const Word lower = lower_behind[index] & lower_beside[index];
      const Word upper = upper_ahead[index] & upper_beside[index];
      return ((lower & (upper | or_left(upper))) | (upper & or_left(lower))) != 0;
    };
    int words = pair.lower_row.size;
    while (words > 0 && !is_open(words - 1)) --words;
    pair.lower_row.size = words;
    pair.for_each_word([&](int index, const Pixels<Word>& lower, const Pixels<Word>& upper) {
      const Word lower_open = lower_behind[index] & lower_beside[index];
      const Word upper_open = upper_ahead[index] & upper_beside[index];
      Contacts<Word> contacts(lower, upper, diagonals, true);
      keep_corners(contacts, lower_open, upper_open);
      const Word straight = contacts.lower_starts | contacts.upper_starts;
      visit({row, behind + step, index, pair, lower, upper}, 0, straight & lower_open & upper_open,
            contacts, join);
    });
  }

  const ComponentJob& job_;
  const Strips& strips_;
};

}  // namespace foveal::cpu
