// The patches of the chosen objects.
#pragma once

#include "runtime/ops/foveate/foveate.h"

namespace foveal {

// As `sample_patches`, where each image's unused gazes come last and get zeros. `gazes` is dense,
// and so is each image's part of `patches`, in some order.
void sample_used_gazes(Call& call, const Levels& levels, const View& gazes, const View& patches);

}  // namespace foveal
