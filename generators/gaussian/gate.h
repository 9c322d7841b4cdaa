// Work that only an image with missing pixels needs. A GPU's host cannot know of them without
// waiting, so it queues such kernels in any case. The pass GatedKernels ends them at once.
#pragma once

#include <Halide.h>

#include "generators/common/layout.h"

namespace foveal {

constexpr const char* kGateName = "gate";

// While the gate holds 0, nothing is written. Without a gate, it is `value`.
inline Halide::Expr gated(const Halide::Expr& gate, const Halide::Expr& value) {
  return gate.defined() ? when(gate != 0, value) : value;
}

}  // namespace foveal
