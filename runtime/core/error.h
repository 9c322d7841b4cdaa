// Failures travel as exceptions inside the library, and become a status at the C boundary.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <stdexcept>
#include <string>
#include <type_traits>

#include "foveal/foveal.h"
#include "runtime/core/thread_state.h"

namespace foveal {

class Error : public std::runtime_error {
 public:
  Error(foveal_status status, const std::string& message)
      : std::runtime_error(message), status_(status) {}
  foveal_status status() const { return status_; }

 private:
  foveal_status status_;
};

// Messages are built without iostreams, which would triple the size of a small static program.
std::string to_text(double value);
inline std::string to_text(const std::string& value) { return value; }
inline std::string to_text(const char* value) { return value; }
template <typename Integer, typename = std::enable_if_t<std::is_integral_v<Integer>>>
std::string to_text(Integer value) {
  return std::to_string(value);
}

// Hides a part's type, so that one function joins the parts of every message.
class MessagePart {
 public:
  explicit MessagePart(const char* text)
      : value_(text),
        write_([](const void* own) { return to_text(static_cast<const char*>(own)); }) {}
  template <typename Value>
  explicit MessagePart(const Value& value)
      : value_(static_cast<const void*>(&value)),
        write_([](const void* own) { return to_text(*static_cast<const Value*>(own)); }) {}

  std::string text() const { return write_(value_); }

 private:
  const void* value_;
  std::string (*write_)(const void*);
};

[[noreturn]] void throw_error(foveal_status status, std::initializer_list<MessagePart> parts);

template <typename... Parts>
[[noreturn]] __attribute__((cold, noinline)) void fail(foveal_status status,
                                                       const Parts&... parts) {
  throw_error(status, {MessagePart(parts)...});
}

template <typename... Parts>
void require(bool holds, const Parts&... parts) {
  if (!holds) fail(FOVEAL_INVALID_ARGUMENT, parts...);
}

template <typename... Parts>
void require_supported(bool supported, const Parts&... parts) {
  if (!supported) fail(FOVEAL_UNSUPPORTED, parts..., " is unsupported in this version");
}

// NaN is in no range.
template <typename Number, typename Bound>
void require_range(const char* name, Number value, Bound lowest, Bound highest) {
  require(value >= lowest && value <= highest, name, " is ", value, ", but must be from ", lowest,
          " to ", highest);
}

template <typename Number>
void require_at_least(const char* name, Number value, int64_t lowest) {
  require(value >= lowest, name, " is ", value, ", but must be at least ", lowest);
}

// Call in a catch block: keeps the message for this thread, and gives the status.
foveal_status record_current_exception(const char* function) noexcept;

// The body of every function of the C interface runs in here.
template <typename Body>
foveal_status guarded(const char* function, Body body) noexcept {
  const ThreadState shielded;
  try {
    body();
    return FOVEAL_OK;
  } catch (...) {
    return record_current_exception(function);
  }
}

}  // namespace foveal
