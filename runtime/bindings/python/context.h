// A C context, whose calls release the GIL.
#pragma once

#include <memory>

#include "tensor.h"

namespace binding {

class Context {
 public:
  Context(int32_t device_type, int32_t device_id);

  // Calls a function of the C interface on this context.
  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments) const {
    PyThreadState* thread = PyEval_SaveThread();
    const foveal_status status = function(context_.get(), arguments...);
    take_gil(thread);
    check(status);
  }

 private:
  static void take_gil(PyThreadState* thread);

  std::unique_ptr<foveal_context, decltype(&foveal_context_destroy)> context_{
      nullptr, foveal_context_destroy};
};

}  // namespace binding
