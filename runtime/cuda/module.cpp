#include "runtime/cuda/module.h"

#include <cstring>
#include <map>
#include <mutex>
#include <tuple>
#include <vector>

#include "runtime/core/error.h"
#include "runtime/core/view.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/packing.h"

namespace foveal::cuda {
namespace {

// If it is packed, it comes to lie in `plain`.
const void* fat_binary(const Module& module, [[maybe_unused]] std::vector<uint8_t>& plain) {
#ifdef FOVEAL_PACKS_GPU_CODE
  if (std::memcmp(module.image, kArchiveMark.data(), kArchiveMark.size()) == 0) {
    constexpr int kLzmaMemoryError = 5;
    ArchiveMember own{};
    std::memcpy(&own, module.image + kArchiveMark.size() + module.member * sizeof own, sizeof own);
    plain.resize(own.start + own.bytes);
    const int status =
        fvl_unpack(module.image + own.stream_start, own.stream_bytes, plain.data(), plain.size());
    if (status == kLzmaMemoryError) throw std::bad_alloc();
    if (status != 0) fail(FOVEAL_INTERNAL_ERROR, "the library's GPU code is damaged");
    return &plain[own.start];
  }
#endif
  return module.image;
}

CUlibrary loaded(Module& module) {
  void* library = module.library.load();
  if (library != nullptr) return static_cast<CUlibrary>(library);
  CUlibrary fresh = nullptr;
  std::vector<uint8_t> plain;  // The driver keeps a copy.
  const void* image = fat_binary(module, plain);
  check(driver().cuLibraryLoadData(&fresh, image, nullptr, nullptr, 0, nullptr, nullptr, 0),
        "load GPU code");
  if (module.library.compare_exchange_strong(library, fresh)) return fresh;
  driver().cuLibraryUnload(fresh);  // Another thread was first.
  return static_cast<CUlibrary>(library);
}

// Only the stages have code for sm_90 or later, which waits for its turn as kernel.cuh has it.
// Halide's is for sm_75, whatever it was assembled for. Graphs can hold such a
// start from CUDA 12.3 on.
bool may_start_early(CUkernel function, CUdevice device) {
  int driver_version = 0, architecture = 0;
  check(driver().cuDriverGetVersion(&driver_version), "read the driver's version");
  check(
      driver().cuKernelGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, function, device),
      "load a GPU kernel");
  return driver_version >= 12030 && architecture >= 90;
}

void allow_all_shared_memory(CUkernel function, CUdevice device) {
  int most = 0;
  check(driver().cuDeviceGetAttribute(&most, CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                                      device),
        "read the GPU's attributes");
  check(driver().cuKernelSetAttribute(CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, most,
                                      function, device),
        "give a GPU kernel its shared memory");
}

// Readies a kernel for the current GPU, once. True if it may start early.
bool prepare(CUkernel function, int shared_bytes) {
  constexpr int kUsualSharedBytes = 48 * 1024;
  struct Known {
    std::mutex mutex;
    std::map<std::tuple<CUkernel, CUdevice, bool>, bool> starts_early;
  };
  static Known& known = *new Known;  // Threads may launch while the process exits.
  CUdevice device = 0;
  check(driver().cuCtxGetDevice(&device), "find the current GPU");
  const bool is_large = shared_bytes > kUsualSharedBytes;
  const std::tuple key(function, device, is_large);
  {
    const std::scoped_lock lock(known.mutex);
    const auto found = known.starts_early.find(key);
    if (found != known.starts_early.end()) return found->second;
  }
  if (is_large) allow_all_shared_memory(function, device);
  const bool starts_early = may_start_early(function, device);
  const std::scoped_lock lock(known.mutex);
  return known.starts_early[key] = starts_early;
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
                              prepare(function, shape.shared_bytes) || shape.together ? 1U : 0U};
  check(driver().cuLaunchKernelEx(&config, reinterpret_cast<CUfunction>(function), arguments,
                                  nullptr),
        "launch a GPU kernel");
}

}  // namespace foveal::cuda
