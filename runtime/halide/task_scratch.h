// Scratch that a thread keeps from one task of a parallel loop to the next. Taking it anew would
// cost a lock, and might hand over memory that lies in another core's cache.
#pragma once

#include <array>
#include <list>
#include <mutex>

#include "runtime/core/call.h"

namespace foveal {

class TaskScratch {
 public:
  struct Block {
    void* memory = nullptr;
    size_t bytes = 0;
    bool is_lent = false;
  };
  using Blocks = std::array<Block, 4>;

  // While it lives, `take` and `give_back` on this thread use the loop's blocks.
  class Task {
   public:
    explicit Task(TaskScratch& loop);
    ~Task();
    Task(const Task&) = delete;
    Task& operator=(const Task&) = delete;

   private:
    Blocks* outer_;
  };

  explicit TaskScratch(Call& call);
  ~TaskScratch();
  TaskScratch(const TaskScratch&) = delete;
  TaskScratch& operator=(const TaskScratch&) = delete;

  static void* take(Call& call, size_t bytes);
  static void give_back(Call& call, void* memory) noexcept;

 private:
  Call& call_;
  const uint64_t number_;
  std::mutex mutex_;
  std::list<Blocks> per_thread_;
};

}  // namespace foveal
