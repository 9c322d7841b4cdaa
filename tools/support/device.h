// Opens the device that a user names.
#pragma once

#include <foveal/foveal.hpp>
#include <string>

namespace support {

// `choice` is "cpu", "cuda", or "auto" for the GPU if there is one.
inline foveal::Context open_device(const std::string& choice, int threads) {
  foveal::ContextOptions options;
  options.threads = threads;
  options.device = {choice == "cpu" ? FOVEAL_CPU : FOVEAL_CUDA, 0};
  try {
    return foveal::Context(options);
  } catch (const foveal::Error& error) {
    if (error.status() != FOVEAL_DEVICE_UNAVAILABLE || choice != "auto") throw;
    return open_device("cpu", threads);
  }
}

}  // namespace support
