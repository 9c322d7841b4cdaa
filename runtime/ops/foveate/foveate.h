#pragma once

#include <array>

#include "runtime/core/call.h"

namespace foveal {

// Views (n, c, y, x), none of them empty.
struct Levels {
  std::array<View, FOVEAL_MAX_LEVELS> views;
  int count = 0;
  bool laplacian = false;
  bool zeroes_missing = false;  // NaN and infinity in a float32 level 0 read as 0. Only if warped.
};

// kWarpedOrBlank gives zeros for a gaze of radius 0.
enum class Mode : uint8_t { kWarped, kWarpedOrBlank, kPatched };

// `gazes` is (n, k, 5) and `patches` (n, k, c, y, x).
void sample_patches(Call& call, const Levels& levels, const View& gazes, const View& patches,
                    Mode mode);

}  // namespace foveal
