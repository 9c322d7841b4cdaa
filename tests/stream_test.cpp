// Streams and graphs, driven through the CUDA runtime as a caller's program would.
#include <cuda_runtime_api.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "tests/support/spot.h"

#define ASSERT_CUDA(call) ASSERT_EQ(call, cudaSuccess)

namespace {

class StreamTest : public SpotFixture {
 protected:
  cudaStream_t stream = nullptr;

  void SetUp() override {
    SpotFixture::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    ASSERT_CUDA(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
    ASSERT_OK(foveal_context_set_stream(context(), stream));
  }

  void TearDown() override {
    SpotFixture::TearDown();
    if (stream != nullptr) cudaStreamDestroy(stream);
  }

  static Array<uint8_t> noise(int seed) { return Random(seed).noise<uint8_t>({500, 700}); }
  static char* address(const Tensor& tensor) {
    return static_cast<char*>(tensor.get()->data) + tensor.get()->byte_offset;
  }
};

TEST_P(StreamTest, AGraphReplaysOnNewPixelsAndOutlivesLaterCalls) {
  const Tensor images = upload(noise(1));
  const Outputs replayed = spot(images);  // The warm-up.
  cudaGraph_t graph = nullptr;
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(run(context(), images, replayed));
  EXPECT_REFUSED(foveal_synchronize(context()), FOVEAL_INVALID_ARGUMENT, "being captured");
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  ASSERT_CUDA(cudaGraphInstantiate(&executable, graph, 0));

  for (const int seed : {2, 3, 4}) {
    const Outputs expected = spot(upload(noise(seed)));
    EXPECT_FALSE(matches(replayed.labels.read<int32_t>(), expected.labels.read<int32_t>()));
    images.write(noise(seed));
    ASSERT_CUDA(cudaGraphLaunch(executable, stream));
    expect_same(replayed, expected);
  }
  ASSERT_CUDA(cudaGraphExecDestroy(executable));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

// The stream is held shut while the call is made, with the copy of its pixels still queued.
TEST_P(StreamTest, ACallKeepsTheStreamsOrderAndDoesNotWait) {
  const Tensor source = upload(noise(1));
  const Outputs expected = spot(source);
  const Tensor images = upload(noise(2));
  const Outputs actual = spot(images);
  ASSERT_OK(foveal_synchronize(context()));

  static std::atomic<bool> open;
  open = false;
  const auto gate = [](void* /*unused*/) {
    for (int i = 0; i < 10000 && !open; ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  ASSERT_CUDA(cudaLaunchHostFunc(stream, gate, nullptr));
  ASSERT_CUDA(cudaMemcpyAsync(address(images), address(source), size_t{500} * 700,
                              cudaMemcpyDeviceToDevice, stream));
  EXPECT_OK(run(context(), images, actual));
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  open = true;
  expect_same(actual, expected);
}

ON_BACKENDS(StreamTest, "cuda");

}  // namespace
