// Leaving and entering Python.
#pragma once

#include <nanobind/nanobind.h>
#include <unistd.h>

#include <iterator>

namespace binding {

namespace nb = nanobind;

// For a call of Python's C interface that may take the GIL. An exiting Python ends a daemon thread
// there by unwinding it, which would abort the process in nanobind's frames. Like Python 3.14,
// leave the thread to wait for the exit instead.
template <typename Body>
auto or_wait_for_exit(Body body) {
  try {
    return body();
  } catch (...) {
    for (;;) pause();
  }
}

// Releases the GIL if this thread has it. Whatever may wait for the GPU needs this, since a stream
// may be waiting for Python.
class WithoutGil {
 public:
  WithoutGil() : thread_(has_gil() ? PyEval_SaveThread() : nullptr) {}
  ~WithoutGil() {
    if (thread_ != nullptr) or_wait_for_exit([&] { PyEval_RestoreThread(thread_); });
  }
  WithoutGil(const WithoutGil&) = delete;
  WithoutGil& operator=(const WithoutGil&) = delete;

 private:
  // PyGILState_Check says yes to every thread once Python has ended, or has had a subinterpreter.
  static bool has_gil() {
#if PY_VERSION_HEX >= 0x030C0000
    return PyThreadState_GetDict() != nullptr;  // The stable ABI has no other way to ask.
#else
    const PyThreadState* own = PyGILState_GetThisThreadState();
    return own != nullptr && own == _PyThreadState_UncheckedGet();
#endif
  }

  PyThreadState* thread_;
};

class WithGil {
 public:
  WithGil() : state_(or_wait_for_exit(PyGILState_Ensure)) {}
  ~WithGil() { PyGILState_Release(state_); }
  WithGil(const WithGil&) = delete;
  WithGil& operator=(const WithGil&) = delete;

 private:
  PyGILState_STATE state_;
};

inline nb::handle interned(const char* text) { return PyUnicode_InternFromString(text); }

template <typename Body>
nb::object from_python(Body body) {
  PyObject* result = or_wait_for_exit(body);
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

inline nb::object attribute(nb::handle self, nb::handle name) {
  return from_python([&] { return PyObject_GetAttr(self.ptr(), name.ptr()); });
}

template <typename... Arguments>
nb::object call_method(nb::handle self, nb::handle name, const Arguments&... given) {
  PyObject* arguments[] = {self.ptr(), given.ptr()...};
  return from_python([&] {
    return PyObject_VectorcallMethod(name.ptr(), arguments, std::size(arguments), nullptr);
  });
}

}  // namespace binding
