// The watershed's kernels as one module. cuda_stage.cpp launches them.
#include "runtime/cuda/kernel.cuh"
#include "runtime/ops/watershed/cuda/rounds.cuh"
#include "runtime/ops/watershed/cuda/tiles.cuh"

namespace foveal::cuda {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are names.
#define FOVEAL_KERNEL_FOR(name, threads, suffix, Height)                                      \
  FOVEAL_KERNEL(name##suffix, FloodPlan, plan, threads, (threads) == kFloodThreads ? 4 : 1) { \
    name<Height>(plan);                                                                       \
  }
// NOLINTEND(bugprone-macro-parentheses)
#define FOVEAL_KERNELS(name, threads)                \
  FOVEAL_KERNEL_FOR(name, threads, _float32, float)  \
  FOVEAL_KERNEL_FOR(name, threads, _float64, double) \
  FOVEAL_KERNEL_FOR(name, threads, _int64, int64_t)

FOVEAL_KERNELS(descend, kFloodThreads)
FOVEAL_KERNELS(shorten_entries, kTogetherThreads)
FOVEAL_KERNELS(find_rims, kFloodThreads)
FOVEAL_KERNELS(run_rounds, kTogetherThreads)
FOVEAL_KERNELS(finish, kFloodThreads)

}  // namespace foveal::cuda
