#include <array>
#include <cstring>
#include <memory>
#include <optional>

#include "runtime/core/device.h"
#include "runtime/core/error.h"
#include "runtime/cuda/driver.h"
#include "runtime/cuda/scratch_blocks.h"
#include "runtime/cuda/scratch_pool.h"

namespace foveal {
namespace {

using cuda::check;
using cuda::driver;

CUdeviceptr on_device(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }
// NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers.
void* as_pointer(CUdeviceptr memory) { return reinterpret_cast<void*>(memory); }

// Lets this thread allocate, free and wait while some stream is being captured. Otherwise those
// calls would fail, and ruin the capture, even one on another thread.
class RelaxedCapture {
 public:
  RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
  ~RelaxedCapture() { driver().cuThreadExchangeStreamCaptureMode(&mode_); }
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  CUstreamCaptureMode mode_ = CU_STREAM_CAPTURE_MODE_RELAXED;
};

class CudaDevice final : public Device {
 public:
  explicit CudaDevice(int ordinal) : ordinal_(ordinal) {
    int count = 0;
    check(driver().cuDeviceGetCount(&count), "count the GPUs");
    if (ordinal < 0 || ordinal >= count) {
      fail(FOVEAL_DEVICE_UNAVAILABLE, "no CUDA GPU with id ", ordinal, ": the machine has ", count);
    }
    check(driver().cuDeviceGet(&device_, ordinal), "open the GPU");
    std::array<char, 256> name{};
    check(driver().cuDeviceGetName(name.data(), name.size(), device_), "read the GPU's name");
    name_ = name.data();
    const int major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
    const int minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
    compute_capability_ = 10 * major + minor;
    if (compute_capability_ < 75) {
      fail(FOVEAL_DEVICE_UNAVAILABLE, name_, " has compute capability ", major, ".", minor,
           ", but foveal needs 7.5 or later");
    }
    multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    shared_bytes_ = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN);
    has_pools_ = attribute(CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED) != 0;
    // Never released: that could destroy the context under queued work and the caller's memory.
    check(driver().cuDevicePrimaryCtxRetain(&context_, device_), "open the GPU's primary context");
  }

  ~CudaDevice() override {
    if (!pool_ && !blocks_) return;
    // In the child of a fork this fails, and their locks may be held by a thread that is gone.
    if (driver().cuCtxPushCurrent(context_) != CUDA_SUCCESS) {
      [[maybe_unused]] const auto* abandoned_pool = pool_.release();
      [[maybe_unused]] const auto* abandoned_blocks = blocks_.release();
      return;
    }
    relaxed_.emplace();
    pool_.reset();
    blocks_.reset();
    CudaDevice::leave();
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  const std::string& name() const override { return name_; }
  int multiprocessors() const override { return multiprocessors_; }
  int compute_capability() const override { return compute_capability_; }
  int shared_bytes() const override { return shared_bytes_; }

  void enter() override {
    check(driver().cuCtxPushCurrent(context_), "enter the GPU's context");
    relaxed_.emplace();
  }
  void leave() noexcept override {
    relaxed_.reset();
    CUcontext previous = nullptr;
    driver().cuCtxPopCurrent(&previous);
  }

  // One stray access by a kernel would leave CUDA unusable for the whole process. What a graph
  // allocates does not exist until it runs, so during a capture any address may be sound.
  bool can_reach(uintptr_t first, uintptr_t last, void* stream) noexcept override {
    return (is_known(first) && is_known(last)) || is_capturing(stream);
  }

  void* take_scratch(size_t bytes, void* stream) override {
    auto* queue = static_cast<CUstream>(stream);
    if (!has_pools_ || is_capturing(stream)) {
      if (!blocks_) blocks_ = std::make_unique<cuda::ScratchBlocks>(ordinal_);
      return as_pointer(blocks_->take(bytes, queue));
    }
    if (!pool_) pool_ = std::make_unique<cuda::ScratchPool>(ordinal_);
    CUdeviceptr memory = 0;
    check_allocation(
        [&] { return driver().cuMemAllocFromPoolAsync(&memory, bytes, pool_->get(), queue); },
        "allocate GPU scratch");
    return as_pointer(memory);
  }

  void return_scratch(void* memory, void* stream) noexcept override {
    auto* queue = static_cast<CUstream>(stream);
    if (blocks_ && blocks_->give_back(on_device(memory), queue)) return;
    driver().cuMemFreeAsync(on_device(memory), queue);
  }

  void zero(void* memory, size_t bytes, void* stream) override {
    check(driver().cuMemsetD8Async(on_device(memory), 0, bytes, static_cast<CUstream>(stream)),
          "zero GPU memory");
  }

  void fill(float* memory, float value, size_t count, void* stream) override {
    unsigned bits = 0;
    std::memcpy(&bits, &value, sizeof bits);
    check(driver().cuMemsetD32Async(on_device(memory), bits, count, static_cast<CUstream>(stream)),
          "fill GPU memory");
  }

  void* allocate(size_t bytes) override {
    CUdeviceptr memory = 0;
    check_allocation([&] { return driver().cuMemAlloc(&memory, bytes); }, "allocate GPU memory");
    return as_pointer(memory);
  }

  void free(void* memory) override {
    check(driver().cuMemFree(on_device(memory)), "free GPU memory");
  }

  void copy_and_wait(void* destination, const void* source, size_t bytes, void* stream) override {
    refuse_capture(stream);
    check(driver().cuMemcpyAsync(on_device(destination), on_device(source), bytes,
                                 static_cast<CUstream>(stream)),
          "copy between the host and the GPU");
    wait(stream);
  }

  void wait(void* stream) override {
    refuse_capture(stream);
    check(driver().cuStreamSynchronize(static_cast<CUstream>(stream)), "finish the GPU's work");
  }

 private:
  int attribute(CUdevice_attribute which) const {
    int value = 0;
    check(driver().cuDeviceGetAttribute(&value, which, device_), "read the GPU's attributes");
    return value;
  }

  template <typename Allocate>
  void check_allocation(Allocate attempt, const char* action) const {
    const CUresult result = attempt();
    const bool has_room =
        result == CUDA_ERROR_OUT_OF_MEMORY && cuda::ScratchBlocks::free_idle(ordinal_);
    check(has_room ? attempt() : result, action);
  }

  // As device, managed or pinned memory.
  static bool is_known(uintptr_t address) {
    CUpointer_attribute wanted = CU_POINTER_ATTRIBUTE_MEMORY_TYPE;
    unsigned type = 0;
    void* answer = &type;
    // If the driver itself fails, the call's next step reports why.
    return driver().cuPointerGetAttributes(1, &wanted, &answer, address) != CUDA_SUCCESS ||
           type != 0;
  }

  static bool is_capturing(void* stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    driver().cuStreamIsCapturing(static_cast<CUstream>(stream), &status);
    return status != CU_STREAM_CAPTURE_STATUS_NONE;
  }

  // Asking first leaves the capture intact, which a failed wait would not.
  static void refuse_capture(void* stream) {
    require(!is_capturing(stream),
            "cannot wait for the GPU while its stream is being captured in a graph");
  }

  int ordinal_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  bool has_pools_ = false;
  std::unique_ptr<cuda::ScratchPool> pool_;
  std::unique_ptr<cuda::ScratchBlocks> blocks_;
  std::optional<RelaxedCapture> relaxed_;  // During a call.
  std::string name_;
  int multiprocessors_ = 0, compute_capability_ = 0, shared_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cuda(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

}  // namespace foveal
