// GPU code inside the library, and how to launch it. No CUDA header is needed to include this.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>

namespace foveal::cuda {

struct Launch {
  std::array<int64_t, 3> blocks;
  std::array<int, 3> threads;
  int shared_bytes = 0;
  bool together = false;  // All blocks run at once, and so can wait for each other.
};

// A fat binary: machine code for the build's architectures, and PTX for the rest. It is loaded
// once, on first use, for all devices.
struct Module {
  const unsigned char* image;  // It, or an archive of which it is a member.
  int member = 0;
  std::atomic<void*> library{nullptr};
};

// Queues a kernel in the current CUDA context.
void launch(Module& module, const char* kernel, const Launch& shape, void** arguments,
            void* stream);

}  // namespace foveal::cuda
