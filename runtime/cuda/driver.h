// The CUDA driver, opened at run time so that the library also loads on machines without one.
#pragma once

#include <cuda.h>

#if CUDA_VERSION >= 13000  // Its header has only a version that early drivers for CUDA 12 lack.
// NOLINTBEGIN(readability-identifier-naming): the name is the driver's.
extern "C" __attribute__((visibility("default"))) CUresult
cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                          CUgraph* graph, const CUgraphNode** dependencies, size_t* count);
// NOLINTEND(readability-identifier-naming)
#endif

namespace foveal::cuda {

#define FOVEAL_DRIVER_FUNCTIONS(X) \
  X(cuInit)                        \
  X(cuDriverGetVersion)            \
  X(cuGetErrorName)                \
  X(cuGetErrorString)              \
  X(cuDeviceGetCount)              \
  X(cuDeviceGet)                   \
  X(cuDeviceGetName)               \
  X(cuDeviceGetAttribute)          \
  X(cuDevicePrimaryCtxRetain)      \
  X(cuCtxGetDevice)                \
  X(cuCtxPushCurrent)              \
  X(cuCtxPopCurrent)               \
  X(cuLibraryLoadData)             \
  X(cuLibraryUnload)               \
  X(cuLibraryGetKernel)            \
  X(cuKernelGetAttribute)          \
  X(cuKernelSetAttribute)          \
  X(cuLaunchKernelEx)              \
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
  X(cuEventCreate)                 \
  X(cuEventDestroy)                \
  X(cuEventRecord)                 \
  X(cuEventQuery)                  \
  X(cuUserObjectCreate)            \
  X(cuUserObjectRelease)           \
  X(cuGraphRetainUserObject)       \
  X(cuStreamGetCaptureInfo_v2)     \
  X(cuStreamIsCapturing)           \
  X(cuStreamWaitEvent)             \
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
