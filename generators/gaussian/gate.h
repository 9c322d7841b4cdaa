// Work that only an image with missing pixels needs. A GPU's host cannot know of them without
// waiting, so it queues such kernels in any case. The pass GatedKernels ends them at once.
#pragma once

#include <Halide.h>

#include "generators/common/missing.h"

namespace foveal {

constexpr const char* kGateName = "gate";

// While the gate holds 0, nothing is written. Without a gate, it is `value`. This is no choice of
// values, since bounds inference would take that to the host, which cannot read the gate.
inline Halide::Expr gated(const Halide::Expr& gate, const Halide::Expr& value) {
  if (!gate.defined()) return value;
  const Halide::Expr spoilt = Halide::cast(word_of(value).type(), Halide::select(gate == 0, -1, 0));
  return Halide::reinterpret(value.type(), word_of(value) | spoilt);
}

}  // namespace foveal
