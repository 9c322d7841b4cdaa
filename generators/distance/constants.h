#pragma once

#include <cstdint>

namespace foveal {

// Each level of a search has this many samples for one of the level before.
constexpr int kSamplesPerInterval = 8;

// The cost of no zero at all, in integers of that many bits. Real costs stay below it, so it can
// take one more without overflowing.
constexpr int64_t unreachable_cost(int bits) { return int64_t{1} << (bits - 2); }

}  // namespace foveal
