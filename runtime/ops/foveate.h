#pragma once

#include <array>

#include "runtime/core/call.h"

namespace foveal {

constexpr int kLargestPatch = 16384;

// Views (n, c, y, x), none of them empty.
struct Levels {
  std::array<View, FOVEAL_MAX_LEVELS> views;
  int count = 0;
};

// `gazes` is (n, k, 5) and `patches` (n, k, c, y, x). With `blank_unused`, a gaze of radius 0
// gives a patch of zeros.
void sample_patches(Call& call, const Levels& levels, const View& gazes, const View& patches,
                    bool blank_unused);

}  // namespace foveal
