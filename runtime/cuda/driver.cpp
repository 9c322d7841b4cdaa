#include "runtime/cuda/driver.h"

#include <dlfcn.h>

#include "runtime/core/error.h"

namespace foveal::cuda {
namespace {

std::string describe(const Driver& api, CUresult result) {
  const char* name = nullptr;
  const char* meaning = nullptr;
  if (api.cuGetErrorName(result, &name) != CUDA_SUCCESS ||
      api.cuGetErrorString(result, &meaning) != CUDA_SUCCESS) {
    return "CUDA error " + std::to_string(result);
  }
  return std::string(meaning) + " (" + name + ")";
}

void* find_symbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "no usable CUDA GPU: the NVIDIA driver lacks ", name,
         "; foveal needs one for CUDA 12 or later");
  }
  return symbol;
}

Driver open_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "no CUDA GPU: the NVIDIA driver could not be loaded (",
         dlerror(), ")");
  }
  Driver api{};
// Two steps, so that cuda.h's macros first turn a name into that of its current version.
#define FOVEAL_QUOTE(function) #function
#define FOVEAL_LOAD(function) \
  api.function =              \
      reinterpret_cast<decltype(api.function)>(find_symbol(library, FOVEAL_QUOTE(function)));
  FOVEAL_DRIVER_FUNCTIONS(FOVEAL_LOAD)
#undef FOVEAL_LOAD
#undef FOVEAL_QUOTE
  const CUresult started = api.cuInit(0);
  if (started != CUDA_SUCCESS) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "no CUDA GPU: ", describe(api, started));
  }
  return api;
}

}  // namespace

const Driver& driver() {
  static const Driver api = open_driver();
  return api;
}

void check(CUresult result, const char* action) {
  if (result == CUDA_SUCCESS) return;
  if (result == CUDA_ERROR_NOT_INITIALIZED) {  // cuInit succeeded, so that was in a parent.
    fail(FOVEAL_DEVICE_UNAVAILABLE, "could not ", action,
         ": CUDA cannot be used in the child of a fork once the parent has used it");
  }
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? FOVEAL_OUT_OF_MEMORY : FOVEAL_DEVICE_ERROR,
       "could not ", action, ": ", describe(driver(), result));
}

}  // namespace foveal::cuda
