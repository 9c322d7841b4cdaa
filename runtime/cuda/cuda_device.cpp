#include <array>
#include <cstring>
#include <limits>

#include "runtime/core/device.h"
#include "runtime/core/error.h"
#include "runtime/cuda/driver.h"

namespace foveal {
namespace {

using cuda::check;
using cuda::driver;

CUdeviceptr on_device(const void* memory) { return reinterpret_cast<CUdeviceptr>(memory); }
// NOLINTNEXTLINE(performance-no-int-to-ptr): the driver gives addresses as integers.
void* as_pointer(CUdeviceptr memory) { return reinterpret_cast<void*>(memory); }

// Lets this thread make calls that queue nothing while some stream is being captured.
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
    if (10 * major + minor < 75) {
      fail(FOVEAL_DEVICE_UNAVAILABLE, name_, " has compute capability ", major, ".", minor,
           ", but foveal needs 7.5 or later");
    }
    multiprocessors_ = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT);
    // Never released: that could destroy the context under queued work and the caller's memory.
    check(driver().cuDevicePrimaryCtxRetain(&context_, device_), "open the GPU's primary context");
  }

  ~CudaDevice() override {
    if (pool_ == nullptr) return;
    const RelaxedCapture relaxed;
    driver().cuMemPoolDestroy(pool_);  // The driver waits for queued frees by itself.
  }
  CudaDevice(const CudaDevice&) = delete;
  CudaDevice& operator=(const CudaDevice&) = delete;

  const std::string& name() const override { return name_; }
  int multiprocessors() const override { return multiprocessors_; }

  void enter() override { check(driver().cuCtxPushCurrent(context_), "enter the GPU's context"); }
  void leave() noexcept override {
    CUcontext previous = nullptr;
    driver().cuCtxPopCurrent(&previous);
  }

  void* take_scratch(size_t bytes, void* stream) override {
    const RelaxedCapture relaxed;
    if (pool_ == nullptr) create_pool();
    CUdeviceptr memory = 0;
    check(driver().cuMemAllocFromPoolAsync(&memory, bytes, pool_, static_cast<CUstream>(stream)),
          "allocate GPU scratch");
    return as_pointer(memory);
  }

  void return_scratch(void* memory, void* stream) noexcept override {
    const RelaxedCapture relaxed;
    driver().cuMemFreeAsync(on_device(memory), static_cast<CUstream>(stream));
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
    check(driver().cuMemAlloc(&memory, bytes), "allocate GPU memory");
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

  // A pool of our own can keep its memory between calls without changing the program's default.
  void create_pool() {
    CUmemPoolProps properties{};
    properties.allocType = CU_MEM_ALLOCATION_TYPE_PINNED;
    properties.location.type = CU_MEM_LOCATION_TYPE_DEVICE;
    properties.location.id = ordinal_;
    check(driver().cuMemPoolCreate(&pool_, &properties), "create a pool of GPU memory");
    cuuint64_t keep = std::numeric_limits<cuuint64_t>::max();
    check(driver().cuMemPoolSetAttribute(pool_, CU_MEMPOOL_ATTR_RELEASE_THRESHOLD, &keep),
          "set up a pool of GPU memory");
  }

  // Asking first leaves the capture intact, which a failed wait would not.
  static void refuse_capture(void* stream) {
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    check(driver().cuStreamIsCapturing(static_cast<CUstream>(stream), &status), "query the stream");
    require(status == CU_STREAM_CAPTURE_STATUS_NONE,
            "cannot wait for the GPU while its stream is being captured in a graph");
  }

  int ordinal_;
  CUdevice device_ = 0;
  CUcontext context_ = nullptr;
  CUmemoryPool pool_ = nullptr;
  std::string name_;
  int multiprocessors_ = 0;
};

}  // namespace

std::unique_ptr<Device> open_cuda(int ordinal) { return std::make_unique<CudaDevice>(ordinal); }

}  // namespace foveal
