// How tensor cores share out a long sum.
#pragma once

namespace foveal {

// A running sum's error grows with its steps, so a longer one goes in parts.
constexpr int kMostPartSteps = 256;
constexpr int kMostParts = 32;

}  // namespace foveal
