// Convolution on tensor cores. It is compiled once for wgmma, and once for mma.sync.
#include "runtime/ops/conv/cuda/gathering.cuh"
#include "runtime/ops/conv/cuda/products.cuh"

namespace foveal::cuda {

// tiling.cpp lists these shapes too.
#define FOVEAL_CONVOLVE(name, operand, bands, channels)                                          \
  FOVEAL_EAGER_KERNEL(convolve_##name##_##bands##x##channels, TensorJob, job, kMostThreads, 1) { \
    convolve<Operand::operand, bands, channels>(job);                                            \
  }
#define FOVEAL_NARROW(name, operand)                                \
  FOVEAL_CONVOLVE(name, operand, 1, 32)                             \
  FOVEAL_CONVOLVE(name, operand, 1, 64)                             \
  FOVEAL_EAGER_KERNEL(add_##name, TensorJob, job, kAddingThreads) { \
    add_parts<Operand::operand>(job);                               \
  }
#define FOVEAL_ALL(name, operand)        \
  FOVEAL_NARROW(name, operand)           \
  FOVEAL_CONVOLVE(name, operand, 1, 128) \
  FOVEAL_CONVOLVE(name, operand, 2, 32)  \
  FOVEAL_CONVOLVE(name, operand, 2, 64)

FOVEAL_EAGER_KERNEL(gather_2, GatherJob, job, kGatherThreads, 8) { gather<uint16_t>(job); }
FOVEAL_EAGER_KERNEL(gather_4, GatherJob, job, kGatherThreads, 8) { gather<uint32_t>(job); }

FOVEAL_NARROW(full, kFull)
FOVEAL_ALL(tf32, kTf32)
FOVEAL_ALL(float16, kFloat16)
FOVEAL_ALL(bfloat16, kBfloat16)

}  // namespace foveal::cuda
