// What the kernels share with their front. It needs no Halide.
#pragma once

namespace foveal {

constexpr int kMostShares = 8;  // The quantiles that one call of a kernel takes.

}  // namespace foveal
