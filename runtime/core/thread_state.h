// Shields a call from the state that its caller gave the thread, and restores that state after.
#pragma once

#include <cfenv>

namespace foveal {

// Floating point is in its default mode: a trap on NaN would end the process, and another rounding
// or flushed denormals would change results. Workers start inside a call, and inherit this.
// Cancellation waits, since it cannot unwind through generated code.
class ThreadState {
 public:
  ThreadState() noexcept;
  ~ThreadState();
  ThreadState(const ThreadState&) = delete;
  ThreadState& operator=(const ThreadState&) = delete;

 private:
#ifdef __x86_64__
  unsigned floating_point_ = 0;
#else
  std::fenv_t floating_point_{};
#endif
  int cancellation_ = 0;
};

}  // namespace foveal
