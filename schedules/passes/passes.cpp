#include "generators/common/kernel_generator.h"
#include "schedules/passes/counted_loops.h"
#include "schedules/passes/merged_checks.h"
#include "schedules/passes/no_kernel_checks.h"

namespace foveal {

// The pipeline owns them.
void add_common_passes(Halide::Pipeline pipeline, bool has_gpu_schedule) {
  pipeline.add_custom_lowering_pass(new CountedLoops);
  if (has_gpu_schedule) pipeline.add_custom_lowering_pass(new NoKernelChecks);
  pipeline.add_custom_lowering_pass(new MergedChecks);
}

}  // namespace foveal
