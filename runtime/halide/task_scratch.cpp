#include "runtime/halide/task_scratch.h"

#include <atomic>
#include <utility>

namespace foveal {
namespace {

std::atomic<uint64_t> loops_begun{0};

struct ThreadBlocks {
  uint64_t loop = 0;  // The one that `own` belongs to.
  TaskScratch::Blocks* own = nullptr;
  TaskScratch::Blocks* active = nullptr;  // Null outside a task.
};

thread_local ThreadBlocks state;

}  // namespace

TaskScratch::TaskScratch(Call& call) : call_(call), number_(++loops_begun) {}

TaskScratch::~TaskScratch() {
  for (const Blocks& blocks : per_thread_) {
    for (const Block& block : blocks) {
      if (block.memory != nullptr) call_.return_scratch(block.memory);
    }
  }
}

TaskScratch::Task::Task(TaskScratch& loop) : outer_(state.active) {
  if (outer_ != nullptr) return;  // A nested loop runs on this thread alone, and shares its blocks.
  if (state.loop != loop.number_) {
    const std::scoped_lock lock(loop.mutex_);
    state.own = &loop.per_thread_.emplace_back();
    state.loop = loop.number_;
  }
  state.active = state.own;
}

TaskScratch::Task::~Task() { state.active = outer_; }

void* TaskScratch::take(Call& call, size_t bytes) {
  if (state.active == nullptr) return call.take_scratch(bytes);
  for (Block& block : *state.active) {
    if (block.is_lent) continue;
    if (block.memory == nullptr || block.bytes < bytes) {
      if (block.memory != nullptr) call.return_scratch(std::exchange(block.memory, nullptr));
      block.memory = call.take_scratch(bytes);
      block.bytes = bytes;
    }
    block.is_lent = true;
    return block.memory;
  }
  return call.take_scratch(bytes);
}

void TaskScratch::give_back(Call& call, void* memory) noexcept {
  for (size_t i = 0; state.active != nullptr && i < state.active->size(); ++i) {
    Block& block = (*state.active)[i];
    if (block.memory != memory) continue;
    block.is_lent = false;
    return;
  }
  call.return_scratch(memory);
}

}  // namespace foveal
