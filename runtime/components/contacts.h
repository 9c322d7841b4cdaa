// Where runs of foreground start and touch, worked out for a whole word of mask at once.
#pragma once

#include "runtime/components/job.h"

namespace foveal {

// A word of one row. Bit 0 is the leftmost pixel.
template <typename Word>
struct Pixels {
  Word set;
  Word left_set;  // Each pixel's left neighbour.

  // `previous` is the word to the left, or 0.
  FOVEAL_ANY_DEVICE Pixels(Word word, Word previous)
      : set(word), left_set((word << 1) | (previous >> (8 * sizeof(Word) - 1))) {}

  FOVEAL_ANY_DEVICE Word starts() const { return set & ~left_set; }
};

// Each pair of touching runs in two rows shows in exactly one bit: where the later one starts.
template <typename Word>
struct Contacts {
  // A run of the lower row starts here and touches the last upper run to start at or before here.
  // It has at most one such contact, which can therefore be its parent without a union.
  Word lower_starts;
  // A run of the upper row starts here and touches the lower run that covers the pixel to the left.
  Word upper_starts;

  FOVEAL_ANY_DEVICE Contacts(const Pixels<Word>& lower, const Pixels<Word>& upper, bool diagonals)
      : lower_starts(lower.starts() & (diagonals ? upper.set | upper.left_set : upper.set)),
        upper_starts(upper.starts() & (diagonals ? lower.left_set : lower.left_set & lower.set)) {}
};

// The lowest set bit and all below it.
template <typename Word>
FOVEAL_ANY_DEVICE Word through_lowest(Word bits) {
  return bits ^ (bits - 1);
}

}  // namespace foveal
