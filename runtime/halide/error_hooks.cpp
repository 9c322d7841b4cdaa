// What generated code calls when one of its own checks fails. The fronts validate first, so only
// the limits of scratch are the caller's concern; the rest would be faults in foveal.
#include "runtime/core/call.h"

using foveal::Call;
using foveal::fail;

// These take further arguments, which C's calling convention lets us leave unread.
#define FOVEAL_BROKEN_CHECK(check)                                                             \
  int fvl_halide_error_##check(Call* call, const char* subject) noexcept {                     \
    return call->capture([&] {                                                                 \
      fail(FOVEAL_INTERNAL_ERROR, "a kernel's check " #check " failed at or after ", subject); \
    });                                                                                        \
  }

#define FOVEAL_TOO_LARGE(check)                                                                  \
  int fvl_halide_error_##check(Call* call, const char* subject) noexcept {                       \
    return call->capture([&] {                                                                   \
      fail(FOVEAL_OUT_OF_MEMORY, "the scratch for ", subject, " would pass the limit of 2 GiB"); \
    });                                                                                          \
  }

#pragma GCC visibility push(default)
extern "C" {

#include "runtime/halide/checks.inc"

int fvl_halide_error_out_of_memory(Call* call) noexcept {
  return call->capture([] { fail(FOVEAL_OUT_OF_MEMORY, "could not allocate scratch"); });
}

}  // extern "C"
#pragma GCC visibility pop
