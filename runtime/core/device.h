// What a context needs from the processor it runs on: memory, and order.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>

namespace foveal {

constexpr size_t kAlignment = 256;

class Device {
 public:
  Device() = default;
  virtual ~Device() = default;
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;

  virtual const std::string& name() const = 0;
  // Processors that run blocks of work side by side, if the context's threads are not those.
  virtual int multiprocessors() const { return 0; }
  // Of a GPU: like 90 for 9.0, and the most shared memory that a block may ask for.
  virtual int compute_capability() const { return 0; }
  virtual int shared_bytes() const { return 0; }

  // Every other method below is called between these two.
  virtual void enter() {}
  virtual void leave() noexcept {}

  // False if the bytes at these two addresses are known to be out of a kernel's reach.
  virtual bool can_reach(uintptr_t /*first*/, uintptr_t /*last*/, void* /*stream*/) noexcept {
    return true;
  }

  // Scratch lives within one call, and is taken and returned in the order of the stream.
  virtual void* take_scratch(size_t bytes, void* stream) = 0;
  virtual void return_scratch(void* memory, void* stream) noexcept = 0;
  virtual void zero(void* memory, size_t bytes, void* stream) = 0;
  virtual void fill(float* memory, float value, size_t count, void* stream) = 0;

  virtual void* allocate(size_t bytes) = 0;
  virtual void free(void* memory) = 0;
  virtual void copy_and_wait(void* destination, const void* source, size_t bytes, void* stream) = 0;
  virtual void wait(void* stream) = 0;
};

std::unique_ptr<Device> open_cpu();
std::unique_ptr<Device> open_cuda(int ordinal);

}  // namespace foveal
