// The sizes that measuring's kernels and their launches share.
#pragma once

namespace foveal::cuda {

constexpr int kGatherTile = 32;  // A warp's tile is this wide and high.
constexpr int kGatherWarps = 4;  // Of a block.
constexpr int kRowThreads = 128;

}  // namespace foveal::cuda
