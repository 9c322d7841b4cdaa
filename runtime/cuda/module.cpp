#include "runtime/cuda/module.h"

#include "runtime/core/error.h"
#include "runtime/core/view.h"
#include "runtime/cuda/driver.h"

namespace foveal::cuda {
namespace {

CUlibrary loaded(Module& module) {
  void* library = module.library.load();
  if (library != nullptr) return static_cast<CUlibrary>(library);
  CUlibrary fresh = nullptr;
  check(driver().cuLibraryLoadData(&fresh, module.image, nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load GPU code");
  if (module.library.compare_exchange_strong(library, fresh)) return fresh;
  driver().cuLibraryUnload(fresh);  // Another thread was first.
  return static_cast<CUlibrary>(library);
}

// Only the stages have code for sm_90 or later, which waits for its turn as kernel.cuh has it.
// Halide's is for sm_75, whatever it was assembled for. Graphs can hold such a
// start from CUDA 12.3 on.
bool may_start_early(CUkernel function) {
  int driver_version = 0, architecture = 0;
  CUdevice device = 0;
  check(driver().cuDriverGetVersion(&driver_version), "read the driver's version");
  check(driver().cuCtxGetDevice(&device), "find the current GPU");
  check(
      driver().cuKernelGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, function, device),
      "load a GPU kernel");
  return driver_version >= 12030 && architecture >= 90;
}

}  // namespace

void launch(Module& module, const char* kernel, const Launch& shape, void** arguments,
            void* stream) {
  const auto [x, y, z] = shape.blocks;
  if (x == 0 || y == 0 || z == 0) return;
  if (x < 0 || x > kMostElements) fail(FOVEAL_INTERNAL_ERROR, kernel, " needs ", x, " blocks");
  CUkernel function = nullptr;
  check(driver().cuLibraryGetKernel(&function, loaded(module), kernel), "find a GPU kernel");
  CUlaunchAttribute attribute{};
  if (shape.together) {
    attribute.id = CU_LAUNCH_ATTRIBUTE_COOPERATIVE;
    attribute.value.cooperative = 1;
  } else {
    attribute.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION;
    attribute.value.programmaticStreamSerializationAllowed = 1;
  }
  const auto as = [](int64_t count) { return static_cast<unsigned>(count); };
  const CUlaunchConfig config{as(x),
                              as(y),
                              as(z),
                              as(shape.threads[0]),
                              as(shape.threads[1]),
                              as(shape.threads[2]),
                              as(shape.shared_bytes),
                              static_cast<CUstream>(stream),
                              &attribute,
                              shape.together || may_start_early(function) ? 1U : 0U};
  check(driver().cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(function), arguments,
                                  nullptr),
        "launch a GPU kernel");
}

}  // namespace foveal::cuda
