#pragma once

#include "runtime/ops/label/components.h"

namespace foveal {

// fill_holes with multivalue. `rules` say which components of the background are holes. `labels` is
// not empty, and `output` is dense.
void fill_with_neighbours(Call& call, const View& labels, const LabelAxes& axes, const Rules& rules,
                          const View& output);

}  // namespace foveal
