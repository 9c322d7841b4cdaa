// Streams of a test's own, from the CUDA runtime as a caller's program would make them.
#pragma once

#include <gtest/gtest.h>

#include <memory>

#ifdef FOVEAL_HAS_CUDA
#include <cuda_runtime_api.h>

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

// Ends the stream's capture, and runs the graph once.
inline void launch_captured(cudaStream_t stream) {
  cudaGraph_t graph = nullptr;
  cudaGraphExec_t executable = nullptr;
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  ASSERT_CUDA(cudaGraphInstantiate(&executable, graph, 0));
  ASSERT_CUDA(cudaGraphLaunch(executable, stream));
  ASSERT_CUDA(cudaStreamSynchronize(stream));
  ASSERT_CUDA(cudaGraphExecDestroy(executable));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}
#endif

// One that does not wait for the default stream. Null on the CPU.
inline std::shared_ptr<void> make_stream([[maybe_unused]] bool on_gpu) {
#ifdef FOVEAL_HAS_CUDA
  if (on_gpu) {
    cudaStream_t stream = nullptr;
    EXPECT_EQ(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking), cudaSuccess);
    return {stream, cudaStreamDestroy};
  }
#endif
  return nullptr;
}
