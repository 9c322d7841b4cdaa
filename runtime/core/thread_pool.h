// A context's worker threads. They start on first use.
#pragma once

#include <atomic>
#include <condition_variable>
#include <cstdint>
#include <mutex>
#include <thread>
#include <vector>

namespace foveal {

// How many threads this process can run at once, by its affinity mask and its cgroup's quota.
int available_threads();

class ThreadPool {
 public:
  using Task = void (*)(void* closure, int index) noexcept;

  explicit ThreadPool(int threads) : threads_(threads) {}
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Runs indices 0 to count - 1 and returns when all are done. A loop inside a task runs serially.
  void run(int count, Task task, void* closure) noexcept;

  // True in the child of a fork, where the workers are gone and the pool must be abandoned.
  bool is_orphaned() const;

 private:
  void start_workers(int wanted) noexcept;
  void work(uint64_t seen);
  void take_tasks();

  const int threads_;
  std::vector<std::thread> workers_;
  int process_ = 0;  // The one that started the workers.
  std::atomic<bool> running_{false};

  std::mutex mutex_;
  std::condition_variable wake_, done_;
  std::atomic<uint64_t> loop_number_{0};
  std::atomic<int> helpers_{0};  // Workers inside the current loop.
  bool open_ = false;            // Whether a worker may still join it.
  bool stopping_ = false;

  Task task_ = nullptr;
  void* closure_ = nullptr;
  int count_ = 0;
  std::atomic<int> next_{0};
};

}  // namespace foveal
