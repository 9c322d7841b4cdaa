// The part of Halide's runtime that generated code needs on the host. Kernels are compiled without
// the stock one, and their halide_* references renamed to fvl_halide_*, so that foveal shares
// nothing with another Halide library in the same program.
#include <HalideRuntime.h>

#include "runtime/core/call.h"
#include "runtime/halide/task_scratch.h"

using foveal::Call;
using foveal::TaskScratch;

// Visible so that the tuner can lend them to its candidates. The shared library still hides them.
#pragma GCC visibility push(default)
extern "C" {

void* fvl_halide_malloc(Call* call, size_t bytes) noexcept {
  void* memory = nullptr;
  call->capture([&] {
    // A GPU pipeline asks for an empty host side for each of its buffers, and never touches it.
    if (call->on_gpu() && bytes > 0)
      foveal::fail(FOVEAL_INTERNAL_ERROR, "a GPU stage ran on the host");
    memory = call->on_gpu() ? call : TaskScratch::take(*call, bytes);
  });
  return memory;
}

void fvl_halide_free(Call* call, void* memory) noexcept {
  if (!call->on_gpu()) TaskScratch::give_back(*call, memory);
}

int fvl_halide_do_par_for(Call* call, halide_task_t task, int first, int count,
                          uint8_t* closure) noexcept {
  return call->capture([&] {
    TaskScratch scratch(*call);
    call->parallel_for(count, [&](int index) {
      const TaskScratch::Task running(scratch);
      const int code = task(call, first + index, closure);
      if (code != 0) foveal::fail(FOVEAL_INTERNAL_ERROR, "a task failed with code ", code);
    });
  });
}

}  // extern "C"
#pragma GCC visibility pop
