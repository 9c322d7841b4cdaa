// The kernels of quantile's stages as one module. cuda_stage.cpp launches them.
#include "runtime/ops/quantile/cuda/bracketed.cuh"
#include "runtime/ops/quantile/cuda/sliced.cuh"
