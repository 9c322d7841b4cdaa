// The labelling kernels as one module, in the order that cuda_stage.cpp launches them.
// clang-format off
#include "runtime/components/cuda/tiles.cuh"
#include "runtime/components/cuda/seams.cuh"
#include "runtime/components/cuda/numbering.cuh"
#include "runtime/components/cuda/paint.cuh"
#include "runtime/components/cuda/table.cuh"
// clang-format on
