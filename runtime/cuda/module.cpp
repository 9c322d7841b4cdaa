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

}  // namespace

void launch(Module& module, const char* kernel, const Launch& shape, void** arguments,
            void* stream) {
  const auto [x, y, z] = shape.blocks;
  if (x == 0 || y == 0 || z == 0) return;
  if (x < 0 || x > kMostElements) fail(FOVEAL_INTERNAL_ERROR, kernel, " needs ", x, " blocks");
  CUkernel function = nullptr;
  check(driver().cuLibraryGetKernel(&function, loaded(module), kernel), "find a GPU kernel");
  const auto queue = [&](auto launcher, auto... rest) {
    return launcher(reinterpret_cast<CUfunction>(function), x, y, z, shape.threads[0],
                    shape.threads[1], shape.threads[2], shape.shared_bytes,
                    static_cast<CUstream>(stream), arguments, rest...);
  };
  check(shape.together ? queue(driver().cuLaunchCooperativeKernel)
                       : queue(driver().cuLaunchKernel, nullptr),
        "launch a GPU kernel");
}

}  // namespace foveal::cuda
