// In a build without CUDA, no context is on a GPU.
#include "runtime/ops/watershed/flood.h"

void foveal::flood_on_gpu(Call& /*call*/, FloodJob /*job*/) { __builtin_unreachable(); }
