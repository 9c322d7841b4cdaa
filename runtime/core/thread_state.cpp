#include "runtime/core/thread_state.h"

#include <pthread.h>

namespace foveal {

// On x86-64 only the vector unit is in use, and <cfenv> would spend far longer on the x87's state.
ThreadState::ThreadState() noexcept {
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancellation_);
#ifdef __x86_64__
  constexpr unsigned kDefaultMode = 0x1f80;
  floating_point_ = __builtin_ia32_stmxcsr();
  __builtin_ia32_ldmxcsr(kDefaultMode);
#else
  std::fegetenv(&floating_point_);
  std::fesetenv(FE_DFL_ENV);
#endif
}

ThreadState::~ThreadState() {
#ifdef __x86_64__
  __builtin_ia32_ldmxcsr(floating_point_);
#else
  std::fesetenv(&floating_point_);
#endif
  pthread_setcancelstate(cancellation_, &cancellation_);
}

}  // namespace foveal
