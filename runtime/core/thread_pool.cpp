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

using Clock = std::chrono::steady_clock;

// A pipeline's parallel loops follow each other closely, and waking a thread takes this long.
constexpr std::chrono::microseconds kSpinTime{50};
// The last tasks of a loop may take longer, and the next loop would find the others asleep.
constexpr std::chrono::microseconds kLongestYielding{2000};
constexpr int kOpen = 1 << 30;

template <typename Condition>
bool spin_briefly_until(Condition condition) {
  const auto deadline = Clock::now() + kSpinTime;
  while (!condition()) {
    if (Clock::now() > deadline) return false;
#ifdef __x86_64__
    __builtin_ia32_pause();
#endif
  }
  return true;
}

template <typename Condition>
void yield_until(Condition condition) {
  const auto deadline = Clock::now() + kLongestYielding;
  while (!condition() && Clock::now() < deadline) std::this_thread::yield();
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
  task_ = task;
  closure_ = closure;
  sharers_ = static_cast<int>(workers_.size()) + 1;
  for (int i = 0; i < sharers_; ++i) {
    const auto start = [&](int64_t share) {
      return static_cast<int>((share * count + sharers_ - 1) / sharers_);
    };
    shares_[i].left.store({start(i), start(i + 1)}, std::memory_order_relaxed);
  }
  helpers_ = kOpen;
  {
    const std::scoped_lock lock(mutex_);
    ++loop_number_;
  }
  wake_.notify_all();
  take_tasks(0);

  helpers_ -= kOpen;
  const auto is_done = [this] { return helpers_ == 0; };
  if (!spin_briefly_until(is_done)) {
    yield_until(is_done);
    std::unique_lock lock(mutex_);
    done_.wait(lock, is_done);
  }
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
      workers_.emplace_back(&ThreadPool::work, this, static_cast<int>(workers_.size()) + 1,
                            loop_number_.load());
    }
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
    // The thread count is a limit: those that did start share the work.
  }
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

// False once the pool stops.
bool ThreadPool::await_loop(uint64_t& seen) {
  const auto has_news = [&] { return loop_number_ != seen || stopping_; };
  if (!spin_briefly_until([&] { return has_news() || helpers_ == 0; }))
    yield_until([&] { return has_news() || helpers_ == 0; });
  if (!spin_briefly_until(has_news)) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, has_news);
  }
  seen = loop_number_;
  return !stopping_;
}

void ThreadPool::work(int own, uint64_t seen) {
  while (await_loop(seen)) {
    int helpers = helpers_;
    while (helpers >= kOpen && !helpers_.compare_exchange_weak(helpers, helpers + 1)) {
    }
    if (helpers < kOpen) continue;
    take_tasks(own);
    if (--helpers_ > 0) continue;
    const std::scoped_lock lock(mutex_);
    done_.notify_one();
  }
}

// A thread keeps to neighbouring tasks. Threads that first touch a huge page together would each
// clear one. Its turns shrink towards the end, so many tiny tasks cost few atomics.
void ThreadPool::take_tasks(int own) {
  std::atomic<Range>& left = shares_[own].left;
  do {
    for (Range range = left; range.first < range.end;) {
      const int end = range.first + std::max(1, (range.end - range.first) / 8);
      if (!left.compare_exchange_weak(range, {end, range.end})) continue;
      for (int index = range.first; index < end; ++index) task_(closure_, index);
      range = left;
    }
  } while (steal_tasks(own));
}

// Takes the later half of the largest share.
bool ThreadPool::steal_tasks(int own) {
  for (;;) {
    int richest = own;
    Range most;
    for (int i = 1; i < sharers_; ++i) {
      const int other = (own + i) % sharers_;
      const Range range = shares_[other].left;
      if (range.end - range.first > most.end - most.first) richest = other, most = range;
    }
    if (richest == own) return false;
    const int middle = most.first + (most.end - most.first) / 2;
    if (!shares_[richest].left.compare_exchange_weak(most, {most.first, middle})) continue;
    shares_[own].left = {middle, most.end};
    return true;
  }
}

}  // namespace foveal
