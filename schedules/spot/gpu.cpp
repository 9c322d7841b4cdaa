#include "generators/spot/aim.h"
#include "schedules/common/directives.h"

namespace foveal {

// Knobs: threads per block, a row each.
void schedule_gpu(Aim& p, const Knobs& knobs) {
  const Halide::Var thread("thread");
  p.output.unroll(p.field).gpu_tile(p.row, thread, knobs["threads"], kGuard);
}

}  // namespace foveal
