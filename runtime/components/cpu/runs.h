// Reads the runs of foreground out of a row of mask.
#pragma once

#include <cstdint>

#include "runtime/components/contacts.h"

namespace foveal::cpu {

using Word = uint64_t;
constexpr int kWordBits = 64;

inline int count_bits(Word word) { return __builtin_popcountll(word); }
inline int lowest_bit(Word word) { return __builtin_ctzll(word); }

struct MaskRow {
  const Word* words;
  int size;

  Pixels<Word> operator[](int index) const {
    return {words[index], index > 0 ? words[index - 1] : 0};
  }
  bool is_set(int x) const { return (words[x / kWordBits] >> (x % kWordBits) & 1) != 0; }

  int count_runs() const {
    int runs = 0;
    for (int index = 0; index < size; ++index) runs += count_bits((*this)[index].starts());
    return runs;
  }

  // Writes the first pixel of each run and the one after its last, in turn.
  void find_edges(int32_t* edges) const {
    for (int index = 0; index < size; ++index) {
      const Pixels<Word> pixels = (*this)[index];
      for (Word bits = pixels.set ^ pixels.left_set; bits != 0; bits &= bits - 1) {
        *edges++ = index * kWordBits + lowest_bit(bits);
      }
    }
    *edges = size * kWordBits;  // Ends a run that reaches the end of the last word.
  }
};

// Visits two rows whose first runs have the numbers `lower_run` and `upper_run`, left to right.
// start(lower, upper, touches) is called for every run of the lower row; `upper` is at least the
// first number less one, and means something only if they touch. join(lower, upper) is called for
// every other pair that touches, after the lower run's start.
template <typename Start, typename Join>
void visit_contacts(const MaskRow& lower_row, int32_t lower_run, const MaskRow& upper_row,
                    int32_t upper_run, bool diagonals, Start start, Join join) {
  for (int index = 0; index < lower_row.size; ++index) {
    const Pixels<Word> lower = lower_row[index];
    const Pixels<Word> upper = upper_row[index];
    const Contacts<Word> contacts(lower, upper, diagonals);
    const auto last_run = [](int32_t first, const Pixels<Word>& pixels, Word bits) {
      return first + count_bits(pixels.starts() & through_lowest(bits)) - 1;
    };
    int32_t run = lower_run;
    for (Word bits = lower.starts(); bits != 0; bits &= bits - 1) {
      start(run++, last_run(upper_run, upper, bits), (contacts.lower_starts & bits & -bits) != 0);
    }
    for (Word bits = contacts.upper_starts; bits != 0; bits &= bits - 1) {
      join(last_run(lower_run, lower, bits), last_run(upper_run, upper, bits));
    }
    lower_run = run;
    upper_run += count_bits(upper.starts());
  }
}

}  // namespace foveal::cpu
