// For code that both a stage's host side and its kernels compile.
#pragma once

#ifdef __CUDACC__
#define FOVEAL_ANY_DEVICE __host__ __device__
#define FOVEAL_UNROLL _Pragma("unroll")
#else
#define FOVEAL_ANY_DEVICE
#define FOVEAL_UNROLL _Pragma("GCC unroll 16")
#endif

namespace foveal::cuda {

using Wide = unsigned long long;  // NOLINT(google-runtime-int): the type of CUDA's 64-bit atomics.

constexpr int kWarpThreads = 32;

}  // namespace foveal::cuda
