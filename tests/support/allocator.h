// A caller's allocator that takes its memory from another context, counts it, and can refuse.
#pragma once

#include <algorithm>
#include <map>

#include "tests/support/tensor.h"

struct CountingAllocator {
  foveal_context* source;
  int until_failure = -1;  // The allocation that finds this at 0 is refused.
  std::map<void*, size_t> live;
  size_t live_bytes = 0, peak_bytes = 0;

  explicit CountingAllocator(foveal_context* from) : source(from) {}

  foveal_context_options attached_to(foveal_context_options options) {
    options.user_data = this;
    options.allocate = [](void* self, size_t bytes, void* /*stream*/) {
      return static_cast<CountingAllocator*>(self)->allocate(bytes);
    };
    options.release = [](void* self, void* memory, void* /*stream*/) {
      static_cast<CountingAllocator*>(self)->release(memory);
    };
    return options;
  }

  void* allocate(size_t bytes) {
    if (until_failure-- == 0) return nullptr;
    void* memory = nullptr;
    EXPECT_OK(foveal_allocate(source, bytes, &memory));
    live_bytes += live[memory] = bytes;
    peak_bytes = std::max(peak_bytes, live_bytes);
    return memory;
  }

  void release(void* memory) {
    EXPECT_OK(foveal_synchronize(source));
    EXPECT_OK(foveal_free(source, memory));
    live_bytes -= live.at(memory);
    live.erase(memory);
  }
};
