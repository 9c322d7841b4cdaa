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

  explicit ThreadPool(int threads) : threads_(threads), shares_(threads) {}
  ~ThreadPool();
  ThreadPool(const ThreadPool&) = delete;
  ThreadPool& operator=(const ThreadPool&) = delete;

  // Runs indices 0 to count - 1 and returns when all are done. A loop inside a task runs serially.
  void run(int count, Task task, void* closure) noexcept;

  // True in the child of a fork, where the workers are gone and the pool must be abandoned.
  bool is_orphaned() const;

 private:
  void start_workers(int wanted) noexcept;
  void work(int own, uint64_t seen);
  bool await_loop(uint64_t& seen);
  void take_tasks(int own);
  bool steal_tasks(int own);

  struct alignas(8) Range {
    int first = 0, end = 0;
  };
  struct alignas(64) Share {  // A cache line.
    std::atomic<Range> left{Range()};
  };

  const int threads_;
  std::vector<std::thread> workers_;
  int process_ = 0;  // The one that started the workers.
  std::atomic<bool> running_{false};

  // Only for threads that sleep. Taking it to join a loop would put some to sleep.
  std::mutex mutex_;
  std::condition_variable wake_, done_;
  std::atomic<uint64_t> loop_number_{0};
  std::atomic<int> helpers_{0};  // Workers inside the current loop, plus kOpen while more may join.
  std::atomic<bool> stopping_{false};

  Task task_ = nullptr;
  void* closure_ = nullptr;
  int sharers_ = 0;
  std::vector<Share> shares_;  // The caller's, and then each worker's.
};

}  // namespace foveal
