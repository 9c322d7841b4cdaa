// The labelling kernels as one module. cuda_stage.cpp launches them.
#include "runtime/components/cuda/filter.cuh"
#include "runtime/components/cuda/intensity.cuh"
#include "runtime/components/cuda/numbering.cuh"
#include "runtime/components/cuda/paint.cuh"
#include "runtime/components/cuda/seams.cuh"
#include "runtime/components/cuda/table.cuh"
#include "runtime/components/cuda/tiles.cuh"
