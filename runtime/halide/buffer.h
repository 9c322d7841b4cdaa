// A view as generated code takes it.
#pragma once

#include <HalideRuntime.h>

#include <array>

#include "runtime/core/call.h"

namespace foveal {

// Marks a buffer as lying on the GPU. Nothing calls through it.
extern const halide_device_interface_t kGpuInterface;

// Halide lists dimensions innermost first, the reverse of a view. The view's size and span must not
// pass kMostElements.
class Buffer {
 public:
  Buffer(const Call& call, const View& view);
  Buffer(const Buffer&) = delete;
  Buffer& operator=(const Buffer&) = delete;
  ~Buffer() = default;

  // NOLINTNEXTLINE(misc-explicit-constructor): passed as a temporary, like any other argument.
  operator halide_buffer_t*() { return &buffer_; }

 private:
  std::array<halide_dimension_t, 7> dimensions_;
  halide_buffer_t buffer_{};
};

}  // namespace foveal
