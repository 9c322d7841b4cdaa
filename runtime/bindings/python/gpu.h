// What the extension asks of the CUDA driver itself: to know when queued work has no more use for
// Python's objects, and to cut a table.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "gil.h"

namespace binding {

struct Capture {
  void* graph = nullptr;  // Null if there is none.
  uint64_t id = 0;
};

// The starts of `count` stretches that lie `pitch` bytes apart, and where they go side by side.
// `pitch` is under 2 GiB, unless there is one.
struct Runs {
  void* target;
  const void* source;
  size_t count, bytes, pitch;
};

// A device's primary context. Make one only once a C context has opened the device.
class Gpu {
 public:
  explicit Gpu(int ordinal);

  Capture capture_of(void* stream) const;

  // Keeps `objects` alive until the stream has run what is queued on it. If it is being captured,
  // keeps them as long as its graph or any copy of that. A thread of our own then lets them go.
  void hold(nb::object objects, void* stream) const;

  void gather(const std::vector<Runs>& all, void* stream) const;

 private:
  void* context_ = nullptr;
};

// Lets a framework allocate on this thread while some stream is being captured.
class RelaxedCapture {
 public:
  RelaxedCapture();
  ~RelaxedCapture();
  RelaxedCapture(const RelaxedCapture&) = delete;
  RelaxedCapture& operator=(const RelaxedCapture&) = delete;

 private:
  int mode_;
};

}  // namespace binding
