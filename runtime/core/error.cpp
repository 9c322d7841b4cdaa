#include "runtime/core/error.h"

#include <array>
#include <cstdio>
#include <new>

namespace foveal {
namespace {

// Fixed in size, so that running out of memory can be reported too.
thread_local std::array<char, 1024> last_message{};

foveal_status record(foveal_status status, const char* function, const char* reason) {
  std::snprintf(last_message.data(), last_message.size(), "%s: %s", function, reason);
  return status;
}

}  // namespace

std::string to_text(double value) {
  std::array<char, 32> text{};
  std::snprintf(text.data(), text.size(), "%.15g", value);
  return text.data();
}

void throw_error(foveal_status status, std::initializer_list<MessagePart> parts) {
  std::string message;
  for (const MessagePart& part : parts) message += part.text();
  throw Error(status, message);
}

foveal_status record_current_exception(const char* function) noexcept {
  try {
    throw;
  } catch (const Error& error) {
    return record(error.status(), function, error.what());
  } catch (const std::bad_alloc&) {
    return record(FOVEAL_OUT_OF_MEMORY, function, "out of host memory");
  } catch (const std::exception& error) {
    return record(FOVEAL_INTERNAL_ERROR, function, error.what());
  } catch (...) {
    return record(FOVEAL_INTERNAL_ERROR, function, "a callback threw an exception");
  }
}

}  // namespace foveal

const char* foveal_last_error() { return foveal::last_message.data(); }
