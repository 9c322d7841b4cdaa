// The CUDA driver, opened at run time so that the library also loads on machines without one.
#pragma once

#include <cuda.h>

namespace foveal::cuda {

#define FOVEAL_DRIVER_FUNCTIONS(X) \
  X(cuInit)                        \
  X(cuGetErrorName)                \
  X(cuGetErrorString)              \
  X(cuDeviceGetCount)              \
  X(cuDeviceGet)                   \
  X(cuDeviceGetName)               \
  X(cuDeviceGetAttribute)          \
  X(cuDevicePrimaryCtxRetain)      \
  X(cuCtxPushCurrent)              \
  X(cuCtxPopCurrent)               \
  X(cuLibraryLoadData)             \
  X(cuLibraryUnload)               \
  X(cuLibraryGetKernel)            \
  X(cuLaunchKernel)                \
  X(cuMemPoolCreate)               \
  X(cuMemPoolTrimTo)               \
  X(cuMemPoolSetAttribute)         \
  X(cuMemAllocFromPoolAsync)       \
  X(cuMemFreeAsync)                \
  X(cuMemAlloc)                    \
  X(cuMemFree)                     \
  X(cuPointerGetAttributes)        \
  X(cuMemsetD8Async)               \
  X(cuMemsetD32Async)              \
  X(cuMemcpyAsync)                 \
  X(cuStreamIsCapturing)           \
  X(cuStreamSynchronize)           \
  X(cuThreadExchangeStreamCaptureMode)

struct Driver {
// NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declared name.
#define FOVEAL_DECLARE(function) decltype(&::function) function;
  FOVEAL_DRIVER_FUNCTIONS(FOVEAL_DECLARE)
#undef FOVEAL_DECLARE
};

// Started on first use. Fails with FOVEAL_DEVICE_UNAVAILABLE.
const Driver& driver();

// `action` completes "could not ...".
void check(CUresult result, const char* action);

}  // namespace foveal::cuda
