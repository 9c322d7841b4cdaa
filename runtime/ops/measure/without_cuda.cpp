// In a build without CUDA, no context is on a GPU.
#include "runtime/ops/measure/job.h"

void foveal::measure_on_gpu(Call& /*call*/, const MeasureJob& /*job*/) { __builtin_unreachable(); }
