// Halide's LLVM calls these, and ThreadSanitizer has them only in later versions. Earlier ones
// watch the C library's own.
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier,readability-identifier-naming)
#pragma GCC visibility push(default)
extern "C" {
__attribute__((weak)) void* __tsan_memcpy(void* target, const void* source, size_t bytes) {
  return std::memcpy(target, source, bytes);
}
__attribute__((weak)) void* __tsan_memset(void* target, int value, size_t bytes) {
  return std::memset(target, value, bytes);
}
}
#pragma GCC visibility pop
// NOLINTEND(bugprone-reserved-identifier,readability-identifier-naming)
