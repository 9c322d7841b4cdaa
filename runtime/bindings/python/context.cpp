#include "context.h"

#include <unistd.h>

namespace binding {

Context::Context(int32_t device_type, int32_t device_id) {
  foveal_context_options options;
  check(foveal_context_options_init(&options, sizeof options));
  options.device = {device_type, device_id};
  foveal_context* made = nullptr;
  check(foveal_context_create(&options, &made));
  context_.reset(made);
}

void Context::take_gil(PyThreadState* thread) {
  try {
    PyEval_RestoreThread(thread);
  } catch (...) {
    // An exiting Python ends a daemon thread here by unwinding it, which would abort the process in
    // nanobind's frames. Like Python 3.14, leave the thread to wait for the exit instead.
    for (;;) pause();
  }
}

}  // namespace binding
