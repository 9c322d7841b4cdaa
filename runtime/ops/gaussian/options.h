// The ranges of gaussian's arguments.
#pragma once

namespace foveal {

constexpr int kWidestSigma = 1000000;
constexpr int kWidestDirect = 8;  // A wider blur runs on a coarse grid.

}  // namespace foveal
