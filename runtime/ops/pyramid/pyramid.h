#pragma once

#include "runtime/core/call.h"

namespace foveal {

// Computes a level from the one before. Both are (n, c, y, x) and not empty. With
// `zeroes_missing`, NaN and infinity read as 0.
void reduce_level(Call& call, const View& finer, const View& coarser, bool zeroes_missing = false);

}  // namespace foveal
