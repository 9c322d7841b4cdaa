// What generated code calls when one of its own checks fails. The fronts validate first, so only
// the limits of scratch are the caller's concern; the rest would be faults in foveal.
#include "runtime/core/call.h"

using foveal::Call;
using foveal::fail;

// These take further arguments, which C's calling convention lets us leave unread.
#define FOVEAL_BROKEN_CHECK(check)                                                                 \
  int fvl_halide_error_##check(Call* call, const char* subject) noexcept {                         \
    return call->capture(                                                                          \
        [&] { fail(FOVEAL_INTERNAL_ERROR, "a kernel's check " #check " failed for ", subject); }); \
  }

#define FOVEAL_TOO_LARGE(check)                                                                  \
  int fvl_halide_error_##check(Call* call, const char* subject) noexcept {                       \
    return call->capture([&] {                                                                   \
      fail(FOVEAL_OUT_OF_MEMORY, "the scratch for ", subject, " would pass the limit of 2 GiB"); \
    });                                                                                          \
  }

extern "C" {

FOVEAL_BROKEN_CHECK(access_out_of_bounds)
FOVEAL_BROKEN_CHECK(bad_dimensions)
FOVEAL_BROKEN_CHECK(bad_type)
FOVEAL_BROKEN_CHECK(bounds_inference_call_failed)
FOVEAL_BROKEN_CHECK(buffer_argument_is_null)
FOVEAL_BROKEN_CHECK(buffer_extents_negative)
FOVEAL_BROKEN_CHECK(constraint_violated)
FOVEAL_BROKEN_CHECK(constraints_make_required_region_smaller)
FOVEAL_BROKEN_CHECK(device_dirty_with_no_device_support)
FOVEAL_BROKEN_CHECK(explicit_bounds_too_small)
FOVEAL_BROKEN_CHECK(extern_stage_failed)
FOVEAL_BROKEN_CHECK(host_is_null)
FOVEAL_BROKEN_CHECK(param_too_large_i64)
FOVEAL_BROKEN_CHECK(param_too_small_i64)
FOVEAL_BROKEN_CHECK(unaligned_host_ptr)
FOVEAL_TOO_LARGE(buffer_allocation_too_large)
FOVEAL_TOO_LARGE(buffer_extents_too_large)

int fvl_halide_error_out_of_memory(Call* call) noexcept {
  return call->capture([] { fail(FOVEAL_OUT_OF_MEMORY, "could not allocate scratch"); });
}

}  // extern "C"
