#include "tests/faults/mock_driver.h"

#pragma GCC visibility push(default)
#include "runtime/cuda/driver.h"
#pragma GCC visibility pop

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string_view>
#include <utility>
#include <vector>

namespace {

std::map<CUdeviceptr, size_t> blocks;
std::map<const void*, int> granted_shared_bytes;

struct UserObject {
  void* pointer;
  CUhostFn destroy;
  unsigned references;
};
std::vector<CUuserObject> in_graphs;

MockDriver with_graphs() noexcept {
  MockDriver driver;
  driver.destroy_graphs = [] {
    for (CUuserObject object : std::exchange(in_graphs, {})) cuUserObjectRelease(object, 1);
  };
  return driver;
}

// Runs `action` unless it is this call's turn to fail.
template <typename Action>
CUresult attempt(Action action) {
  if (mock_driver.until_failure-- == 0) return CUDA_ERROR_UNKNOWN;
  action();
  return CUDA_SUCCESS;
}

// NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers.
void* host(CUdeviceptr address) { return reinterpret_cast<void*>(address); }

}  // namespace

MockDriver mock_driver = with_graphs();

// NOLINTBEGIN(readability-identifier-naming): the names are the driver's.
CUresult cuInit(unsigned /*flags*/) { return CUDA_SUCCESS; }
CUresult cuDriverGetVersion(int* version) {
  return attempt([&] { *version = mock_driver.version != 0 ? mock_driver.version : CUDA_VERSION; });
}
CUresult cuGetErrorName(CUresult /*error*/, const char** name) {
  *name = "MOCK";
  return CUDA_SUCCESS;
}
CUresult cuGetErrorString(CUresult /*error*/, const char** text) {
  *text = "the mock's failure";
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int* count) {
  return attempt([&] { *count = 1; });
}
CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return attempt([&] { *device = ordinal; });
}
// One with a tuning table, so that tuned variants run too.
CUresult cuDeviceGetName(char* name, int length, CUdevice /*device*/) {
  return attempt([&] { std::strncpy(name, "NVIDIA H100 80GB HBM3", length); });
}
CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute which, CUdevice /*device*/) {
  return attempt([&] {
    *value = which == CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED     ? int{mock_driver.has_pools}
             : which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT     ? 132
             : which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 9
             : which == CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN ? 227 * 1024
                                                                              : 0;
  });
}
CUresult cuDevicePrimaryCtxRetain(CUcontext* /*context*/, CUdevice /*device*/) {
  return attempt([] {});
}
CUresult cuCtxGetDevice(CUdevice* device) {
  return attempt([&] { *device = 0; });
}
CUresult cuCtxPushCurrent(CUcontext /*context*/) {
  return attempt([] { ++mock_driver.entered_contexts; });
}
CUresult cuCtxPopCurrent(CUcontext* /*context*/) {
  --mock_driver.entered_contexts;
  return CUDA_SUCCESS;
}

CUresult cuLibraryLoadData(CUlibrary* library, const void* code, CUjit_option* /*jit*/,
                           void** /*values*/, unsigned /*count*/, CUlibraryOption* /*options*/,
                           void** /*option_values*/, unsigned /*option_count*/) {
  constexpr uint32_t kFatBinaryMark = 0xba55ed50;
  if (std::memcmp(code, &kFatBinaryMark, sizeof kFatBinaryMark) != 0)
    return CUDA_ERROR_INVALID_IMAGE;
  return attempt([&] { *library = reinterpret_cast<CUlibrary>(&blocks); });
}
CUresult cuLibraryUnload(CUlibrary /*library*/) { return CUDA_SUCCESS; }
CUresult cuLibraryGetKernel(CUkernel* kernel, CUlibrary /*library*/, const char* name) {
  const size_t handle = std::hash<std::string_view>()(name);
  // NOLINTNEXTLINE(performance-no-int-to-ptr): a handle that is never followed.
  return attempt([&] { *kernel = reinterpret_cast<CUkernel>(handle); });
}
CUresult cuKernelGetAttribute(int* value, CUfunction_attribute /*which*/, CUkernel /*kernel*/,
                              CUdevice /*device*/) {
  return attempt([&] { *value = 90; });
}
CUresult cuKernelSetAttribute(CUfunction_attribute /*which*/, int value, CUkernel kernel,
                              CUdevice /*device*/) {
  return attempt([&] { granted_shared_bytes[kernel] = value; });
}
CUresult cuLaunchKernel(CUfunction kernel, unsigned /*blocks_x*/, unsigned blocks_y,
                        unsigned blocks_z, unsigned x, unsigned y, unsigned z,
                        unsigned shared_bytes, CUstream /*stream*/, void** /*arguments*/,
                        void** /*extra*/) {
  const unsigned most_shared = std::max(48 * 1024, granted_shared_bytes[kernel]);
  const bool fits = blocks_y <= 65535 && blocks_z <= 65535 && x * y * z >= 1 && x * y * z <= 1024 &&
                    z <= 64 && shared_bytes <= most_shared;
  return fits ? attempt([] { ++mock_driver.launches; }) : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction kernel, void** arguments,
                          void** extra) {
  return cuLaunchKernel(kernel, config->gridDimX, config->gridDimY, config->gridDimZ,
                        config->blockDimX, config->blockDimY, config->blockDimZ,
                        config->sharedMemBytes, config->hStream, arguments, extra);
}

CUresult cuMemPoolCreate(CUmemoryPool* pool, const CUmemPoolProps* /*properties*/) {
  if (!mock_driver.has_pools) return CUDA_ERROR_NOT_SUPPORTED;
  return attempt([&] { *pool = reinterpret_cast<CUmemoryPool>(&blocks); });
}
CUresult cuMemPoolTrimTo(CUmemoryPool /*pool*/, size_t /*kept*/) { return CUDA_SUCCESS; }
CUresult cuMemPoolSetAttribute(CUmemoryPool /*pool*/, CUmemPool_attribute which, void* value) {
  if (which != CU_MEMPOOL_ATTR_RELEASE_THRESHOLD) return attempt([] {});
  if (*static_cast<cuuint64_t*>(value) > 0)
    return attempt([] { mock_driver.keeps_scratch = true; });
  mock_driver.keeps_scratch = false;
  return CUDA_SUCCESS;
}
CUresult cuMemAlloc(CUdeviceptr* memory, size_t bytes) {
  if (mock_driver.allocations >= mock_driver.most_allocations) return CUDA_ERROR_OUT_OF_MEMORY;
  if (mock_driver.capture != 0 && mock_driver.capture_mode != CU_STREAM_CAPTURE_MODE_RELAXED) {
    return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
  }
  const CUresult result = attempt([&] {
    *memory = reinterpret_cast<CUdeviceptr>(std::aligned_alloc(256, (bytes + 255) / 256 * 256));
    blocks[*memory] = bytes;
    ++mock_driver.allocations;
  });
  return result == CUDA_SUCCESS ? result : CUDA_ERROR_OUT_OF_MEMORY;
}
CUresult cuMemAllocFromPoolAsync(CUdeviceptr* memory, size_t bytes, CUmemoryPool /*pool*/,
                                 CUstream /*stream*/) {
  if (!mock_driver.has_pools) return CUDA_ERROR_NOT_SUPPORTED;
  if (mock_driver.capture != 0) ++mock_driver.allocation_nodes;
  return cuMemAlloc(memory, bytes);
}
CUresult cuMemFreeAsync(CUdeviceptr memory, CUstream /*stream*/) {
  if (blocks.erase(memory) == 0) std::abort();  // Freed twice.
  std::free(host(memory));
  --mock_driver.allocations;
  return CUDA_SUCCESS;
}
CUresult cuMemFree(CUdeviceptr memory) {
  ++mock_driver.waits;
  return cuMemFreeAsync(memory, nullptr);
}
// NOLINTNEXTLINE(readability-non-const-parameter)
CUresult cuPointerGetAttributes(unsigned /*count*/, CUpointer_attribute* /*which*/, void** answers,
                                CUdeviceptr address) {
  const auto block = std::make_reverse_iterator(blocks.upper_bound(address));
  const bool is_known = block != blocks.rend() && address - block->first < block->second;
  *static_cast<unsigned*>(answers[0]) = is_known ? CU_MEMORYTYPE_DEVICE : 0;
  return CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr /*memory*/, unsigned char /*value*/, size_t /*count*/,
                         CUstream /*stream*/) {
  return attempt([] {});
}
CUresult cuMemsetD32Async(CUdeviceptr /*memory*/, unsigned /*value*/, size_t /*count*/,
                          CUstream /*stream*/) {
  return attempt([] {});
}
CUresult cuMemcpyAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream /*stream*/) {
  return attempt([&] { std::memcpy(host(target), host(source), bytes); });
}
CUresult cuMemcpyDtoDAsync(CUdeviceptr target, CUdeviceptr source, size_t bytes, CUstream stream) {
  return cuMemcpyAsync(target, source, bytes, stream);
}
CUresult cuMemcpy2DAsync(const CUDA_MEMCPY2D* copy, CUstream /*stream*/) {
  return attempt([&] {
    for (size_t row = 0; row < copy->Height; ++row) {
      std::memcpy(host(copy->dstDevice + row * copy->dstPitch),
                  host(copy->srcDevice + row * copy->srcPitch), copy->WidthInBytes);
    }
  });
}
CUresult cuStreamSynchronize(CUstream /*stream*/) {
  return attempt([] { ++mock_driver.waits; });
}

// An event is a flag: whether it has been recorded.
CUresult cuEventCreate(CUevent* event, unsigned /*flags*/) {
  return attempt([&] {
    *event = reinterpret_cast<CUevent>(new bool(false));
    ++mock_driver.events;
  });
}
CUresult cuEventDestroy(CUevent event) {
  delete reinterpret_cast<bool*>(event);
  --mock_driver.events;
  return CUDA_SUCCESS;
}
CUresult cuEventRecord(CUevent event, CUstream /*stream*/) {
  *reinterpret_cast<bool*>(event) = true;
  return CUDA_SUCCESS;
}
CUresult cuEventQuery(CUevent event) {
  const bool is_pending = mock_driver.is_busy && *reinterpret_cast<bool*>(event);
  return is_pending ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}
CUresult cuStreamWaitEvent(CUstream /*stream*/, CUevent /*event*/, unsigned /*flags*/) {
  return mock_driver.capture != 0 ? CUDA_ERROR_STREAM_CAPTURE_ISOLATION : attempt([] {});
}

CUresult cuStreamIsCapturing(CUstream /*stream*/, CUstreamCaptureStatus* status) {
  *status =
      mock_driver.capture != 0 ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
  return CUDA_SUCCESS;
}
CUresult cuStreamGetCaptureInfo_v2(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                   CUgraph* graph, const CUgraphNode** /*dependencies*/,
                                   size_t* /*count*/) {
  return attempt([&] {
    cuStreamIsCapturing(stream, status);
    *id = mock_driver.capture;
    if (graph != nullptr) *graph = reinterpret_cast<CUgraph>(&in_graphs);
  });
}
#if CUDA_VERSION >= 13000
CUresult cuStreamGetCaptureInfo(CUstream stream, CUstreamCaptureStatus* status, cuuint64_t* id,
                                CUgraph* graph, const CUgraphNode** dependencies,
                                const CUgraphEdgeData** /*edges*/, size_t* count) {
  return cuStreamGetCaptureInfo_v2(stream, status, id, graph, dependencies, count);
}
#endif
CUresult cuUserObjectCreate(CUuserObject* object, void* pointer, CUhostFn destroy, unsigned count,
                            unsigned /*flags*/) {
  return attempt(
      [&] { *object = reinterpret_cast<CUuserObject>(new UserObject{pointer, destroy, count}); });
}
CUresult cuUserObjectRelease(CUuserObject object, unsigned count) {
  auto* own = reinterpret_cast<UserObject*>(object);
  own->references -= count;
  if (own->references > 0) return CUDA_SUCCESS;
  own->destroy(own->pointer);
  delete own;
  return CUDA_SUCCESS;
}
CUresult cuGraphRetainUserObject(CUgraph /*graph*/, CUuserObject object, unsigned count,
                                 unsigned /*flags*/) {
  return attempt([&] {
    reinterpret_cast<UserObject*>(object)->references += count;
    in_graphs.push_back(object);
  });
}
CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode* mode) {
  *mode = static_cast<CUstreamCaptureMode>(std::exchange(mock_driver.capture_mode, *mode));
  return CUDA_SUCCESS;
}
// NOLINTEND(readability-identifier-naming)
