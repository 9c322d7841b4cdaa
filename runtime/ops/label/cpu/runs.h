// Reads the runs of foreground out of a row of mask.
#pragma once

#include <cstdint>

#include "runtime/ops/label/contacts.h"

namespace foveal::cpu {

using Word = uint64_t;
constexpr int kWordBits = 64;

inline int count_bits(Word word) { return __builtin_popcountll(word); }

struct MaskRow {
  const Word* words;
  const Word* breaks;  // Null for a binary image.
  int size;

  Pixels<Word> operator[](int index) const {
    return {words[index], index > 0 ? words[index - 1] : 0, breaks != nullptr ? breaks[index] : 0};
  }
  bool is_set(int x) const { return (words[x / kWordBits] >> (x % kWordBits) & 1) != 0; }

  int count_runs() const {
    int runs = 0;
    for (int index = 0; index < size; ++index) runs += count_bits((*this)[index].starts);
    return runs;
  }

  // Writes the first pixel of each run, and the one after its last.
  void find_edges(int32_t* lefts, int32_t* rights) const {
    for (int index = 0; index < size; ++index) {
      const Pixels<Word> pixels = (*this)[index];
      Word starts = pixels.starts;
      Word ends = pixels.ends();
      // There are as many of one as of the other, give or take one, so one loop serves both.
      for (; starts != 0 && ends != 0; starts &= starts - 1, ends &= ends - 1) {
        *lefts++ = index * kWordBits + lowest_bit(starts);
        *rights++ = index * kWordBits + lowest_bit(ends);
      }
      if (starts != 0) *lefts++ = index * kWordBits + lowest_bit(starts);
      if (ends != 0) *rights++ = index * kWordBits + lowest_bit(ends);
    }
    *rights = size * kWordBits;  // Ends a run that reaches the end of the last word.
  }
};

// Two rows, word by word from the left, with the numbers of their runs.
struct RowPair {
  MaskRow lower_row, upper_row;
  int32_t lower_run, upper_run;  // The first to start in the current word.

  // visit(word's index, its lower pixels, its upper pixels), where the lower row has any to join.
  template <typename Visit>
  void for_each_word(Visit visit) {
    for (int index = 0; index < lower_row.size; ++index) {
      const Pixels<Word> lower = lower_row[index];
      const Pixels<Word> upper = upper_row[index];
      if ((lower.set | lower.left_set) != 0) visit(index, lower, upper);
      lower_run += count_bits(lower.starts);
      upper_run += count_bits(upper.starts);
    }
  }

  // The last run to start in `bits` of the current word, or else before it.
  int32_t lower_in(const Pixels<Word>& lower, Word bits) const {
    return lower_run + count_bits(lower.starts & bits) - 1;
  }
  int32_t upper_in(const Pixels<Word>& upper, Word bits) const {
    return upper_run + count_bits(upper.starts & bits) - 1;
  }

  // join(lower run, upper run) for the runs at, or else before, each of `bits`.
  template <typename Join>
  void for_each_contact(const Pixels<Word>& lower, const Pixels<Word>& upper, Word bits,
                        Join join) const {
    for (; bits != 0; bits &= bits - 1)
      join(lower_in(lower, through_lowest(bits)), upper_in(upper, through_lowest(bits)));
  }
};

}  // namespace foveal::cpu
