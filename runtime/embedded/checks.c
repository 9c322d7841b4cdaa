/* What generated code calls when one of its own checks fails. With every shape fixed, only a lack
 * of memory can make one do so. Further arguments are left unread. */
#include "runtime/embedded/runtime.h"

#define CHECK(name, status) \
  int HOOK(halide_error_##name)(Runtime * runtime) { return runtime_fail(runtime, status); }

#define FOVEAL_BROKEN_CHECK(name) CHECK(name, INTERNAL_ERROR)
#define FOVEAL_TOO_LARGE(name) CHECK(name, OUT_OF_MEMORY)
#include "runtime/halide/checks.inc"

CHECK(out_of_memory, OUT_OF_MEMORY)
