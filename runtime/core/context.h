// What a foveal_context holds.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "foveal/foveal.h"
#include "runtime/core/device.h"
#include "runtime/core/instruction_set.h"
#include "runtime/core/thread_pool.h"
#include "runtime/core/variant.h"

namespace foveal {

// A pool whose workers were lost in a fork cannot be joined, so it is left behind.
struct RetirePool {
  void operator()(ThreadPool* pool) const {
    if (!pool->is_orphaned()) delete pool;
  }
};

}  // namespace foveal

struct foveal_context {
  foveal_context_options options{};  // `threads` is never 0 here.
  std::unique_ptr<foveal::Device> device;
  std::unique_ptr<foveal::ThreadPool, foveal::RetirePool> pool;  // Made by the first parallel loop.
  foveal::InstructionSet instruction_set{};
  const char* preferred_variant = nullptr;
  foveal::Substitute* substitute = nullptr;
  void (*trace)(void* user_data, const char* name) = nullptr;
  void* trace_data = nullptr;
  // Recent answers of Choice::pick: a hash of the question above the variant's index.
  mutable std::array<std::atomic<uint64_t>, 64> picks{};
};

namespace foveal {

// A default context on the same device.
std::unique_ptr<foveal_context> open_like(const foveal_context& other);

}  // namespace foveal
