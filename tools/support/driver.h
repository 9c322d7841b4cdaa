// Calls to the CUDA driver, for tools that also start on a machine without one.
#pragma once

#include <cuda.h>
#include <dlfcn.h>

#include <stdexcept>
#include <string>

namespace support {

template <typename Function, typename... Arguments>
void call_driver(const char* name, Arguments... arguments) {
  static void* const library = dlopen("libcuda.so.1", RTLD_NOW);
  auto* function = reinterpret_cast<Function*>(library != nullptr ? dlsym(library, name) : nullptr);
  const CUresult result = function != nullptr ? function(arguments...) : CUDA_ERROR_NOT_FOUND;
  if (result != CUDA_SUCCESS)
    throw std::runtime_error(std::string(name) + " gave CUDA error " + std::to_string(result));
}

// Two steps, so that cuda.h's macros first turn a name into that of its current version.
#define FOVEAL_NAME_OF(function) #function
#define FOVEAL_DRIVER(function, ...) \
  support::call_driver<decltype(function)>(FOVEAL_NAME_OF(function), __VA_ARGS__)

// Makes the context that foveal works in this thread's.
inline CUdevice enter_gpu(int ordinal) {
  CUdevice device = 0;
  CUcontext context = nullptr;
  FOVEAL_DRIVER(cuDeviceGet, &device, ordinal);
  FOVEAL_DRIVER(cuDevicePrimaryCtxRetain, &context, device);
  FOVEAL_DRIVER(cuCtxSetCurrent, context);
  return device;
}

}  // namespace support
