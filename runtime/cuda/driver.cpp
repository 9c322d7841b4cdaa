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

std::string cuda_version(int number) {
  return "CUDA " + std::to_string(number / 1000) + "." + std::to_string(number % 1000 / 10);
}

// Machine code runs on any driver of its compiler's major version.
constexpr int kLeastDriver = CUDA_VERSION / 1000 * 1000;

void* find_symbol(void* library, const char* name) {
  void* symbol = dlsym(library, name);
  if (symbol == nullptr) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "no usable CUDA GPU: the NVIDIA driver lacks ", name,
         "; foveal needs one for ", cuda_version(kLeastDriver), " or later");
  }
  return symbol;
}

void require_recent(void* library) {
  int version = 0;
  reinterpret_cast<decltype(&cuDriverGetVersion)>(find_symbol(library, "cuDriverGetVersion"))(
      &version);
  if (version < kLeastDriver) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "no usable CUDA GPU: the NVIDIA driver is for ",
         cuda_version(version), ", but this build of foveal needs one for ",
         cuda_version(kLeastDriver), " or later");
  }
}

Driver open_driver() {
  void* library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (library == nullptr) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "no CUDA GPU: the NVIDIA driver could not be loaded (",
         dlerror(), ")");
  }
  require_recent(library);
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
  if (result == CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
    fail(FOVEAL_DEVICE_UNAVAILABLE, "could not ", action,
         ": this build has no machine code for the GPU, and so needs a driver for ",
         cuda_version(CUDA_VERSION), " or later");
  }
  fail(result == CUDA_ERROR_OUT_OF_MEMORY ? FOVEAL_OUT_OF_MEMORY : FOVEAL_DEVICE_ERROR,
       "could not ", action, ": ", describe(driver(), result));
}

}  // namespace foveal::cuda
