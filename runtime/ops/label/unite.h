// The union of a forest that many threads change at once. Labelling and the watershed differ only
// in the order of its nodes, in which a parent always comes first.
#pragma once

#include "runtime/ops/label/job.h"

namespace foveal {

// Climbs from whichever is later, until the two meet or it is a root that can hang from the other.
// The earlier one's path, which may be long, is never walked. Gives the root that was hung, or -1.
//
// links.read(node) is its parent, or negative at a root. links.hang(root, node) is the same, and
// sets the parent if it was still a root.
template <typename Links>
FOVEAL_ANY_DEVICE int32_t unite(const Links& links, int32_t a, int32_t b) {
  int32_t below_a = -1;  // The child that the climb came from.
  int32_t below_b = -1;
  const auto exchange = [](int32_t& one, int32_t& other) {
    const int32_t held = one;
    one = other;
    other = held;
  };
  while (a != b) {
    if (links.precedes(a, b)) {
      exchange(a, b);
      exchange(below_a, below_b);
    }
    int32_t parent = links.read(a);
    if (parent < 0) parent = links.hang(a, b);
    if (parent < 0) return a;
    if (below_a >= 0) links.write(below_a, parent);
    below_a = a;
    a = parent;
  }
  return -1;
}

}  // namespace foveal
