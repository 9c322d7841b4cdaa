#include "runtime/core/thread_pool.h"

#include <pthread.h>
#include <sched.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <exception>

namespace foveal {
namespace {

// A pipeline's parallel loops follow each other closely, and waking a thread takes this long.
constexpr std::chrono::microseconds kSpinTime{50};

template <typename Condition>
void spin_briefly_until(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!condition() && std::chrono::steady_clock::now() < deadline) {
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
}

// The processors' worth of time that a container may use, or 0 if it has no limit.
int cgroup_quota() {
  std::FILE* file = std::fopen("/sys/fs/cgroup/cpu.max", "re");
  if (file == nullptr) return 0;
  std::array<char, 64> line{};
  const bool read = std::fgets(line.data(), line.size(), file) != nullptr;
  std::fclose(file);
  char* rest = nullptr;
  const int64_t quota = read ? std::strtoll(line.data(), &rest, 10) : 0;
  const int64_t period = quota > 0 ? std::strtoll(rest, nullptr, 10) : 0;
  return period > 0 ? static_cast<int>((quota + period - 1) / period) : 0;
}

// A worker that took the program's signals would bypass its sigwait or signalfd, and SIGTERM would
// then end the process. Faults and profilers concern the worker itself.
sigset_t signals_of_the_program() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int own : {SIGBUS, SIGFPE, SIGILL, SIGPROF, SIGSEGV, SIGSYS, SIGTRAP}) {
    sigdelset(&signals, own);
  }
  return signals;
}

}  // namespace

int available_threads() {
  cpu_set_t allowed;
  const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                        ? CPU_COUNT(&allowed)
                        : static_cast<int>(std::thread::hardware_concurrency());
  // No guarded static: a fork while another thread held the guard would hang the child.
  static std::atomic<int> known{-1};
  if (known < 0) known = cgroup_quota();
  const int quota = known;
  return std::max(1, quota > 0 ? std::min(cores, quota) : cores);
}

ThreadPool::~ThreadPool() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

bool ThreadPool::is_orphaned() const { return !workers_.empty() && process_ != getpid(); }

void ThreadPool::run(int count, Task task, void* closure) noexcept {
  if (count <= 1 || threads_ == 1 || running_.exchange(true)) {
    for (int index = 0; index < count; ++index) task(closure, index);
    return;
  }
  start_workers(std::min(count, threads_) - 1);
  {
    const std::scoped_lock lock(mutex_);
    task_ = task;
    closure_ = closure;
    count_ = count;
    next_ = 0;
    open_ = true;
    ++loop_number_;
  }
  wake_.notify_all();
  take_tasks();

  spin_briefly_until([this] { return helpers_ == 0; });
  std::unique_lock lock(mutex_);
  open_ = false;
  done_.wait(lock, [this] { return helpers_ == 0; });
  running_ = false;
}

void ThreadPool::start_workers(int wanted) noexcept {
  if (static_cast<int>(workers_.size()) >= wanted) return;
  const sigset_t blocked = signals_of_the_program();
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &blocked, &before);
  process_ = getpid();
  try {
    while (static_cast<int>(workers_.size()) < wanted) {
      workers_.emplace_back(&ThreadPool::work, this, loop_number_.load());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The thread count is a limit: those that did start share the work.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void ThreadPool::work(uint64_t seen) {
  for (;;) {
    spin_briefly_until([&] { return loop_number_ != seen; });
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return stopping_ || loop_number_ != seen; });
    if (stopping_) return;
    seen = loop_number_;
    if (!open_) continue;
    ++helpers_;
    lock.unlock();
    take_tasks();
    lock.lock();
    if (--helpers_ == 0) done_.notify_one();
  }
}

// Shares shrink towards the end, so many tiny tasks cost few atomics and threads finish together.
void ThreadPool::take_tasks() {
  int first = next_.load(std::memory_order_relaxed);
  while (first < count_) {
    const int last = first + std::max(1, (count_ - first) / (4 * threads_));
    if (!next_.compare_exchange_weak(first, last, std::memory_order_relaxed)) continue;
    for (int index = first; index < last; ++index) task_(closure_, index);
    first = last;
  }
}

}  // namespace foveal
