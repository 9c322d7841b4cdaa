// Streams and graphs, driven through the CUDA runtime as a caller's program would.
#include "tests/support/stream.h"

#include <dlfcn.h>

#include <atomic>
#include <chrono>
#include <thread>

#include "tests/ops/spot/fixture.h"
#include "tests/support/case.h"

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

  static Array<uint8_t> frame(int seed) { return scene(seed, {500, 700}); }
};

TEST_P(StreamTest, AGraphReplaysOnNewPixelsAndOutlivesLaterCalls) {
  options.split = FOVEAL_SPLIT_PEAKS;
  const Tensor images = upload(frame(1));
  const Outputs replayed = spot(images);  // The warm-up.
  cudaGraph_t graph = nullptr;
  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(run(context(), images, replayed));
  EXPECT_REFUSED(foveal_synchronize(context()), FOVEAL_INVALID_ARGUMENT, "being captured");
  ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
  cudaGraphExec_t executable = nullptr;
  ASSERT_CUDA(cudaGraphInstantiate(&executable, graph, 0));

  for (const int seed : {2, 3, 4}) {
    const Outputs expected = spot(upload(frame(seed)));
    EXPECT_FALSE(matches(replayed.labels.read<int32_t>(), expected.labels.read<int32_t>()));
    images.write(frame(seed));
    ASSERT_CUDA(cudaGraphLaunch(executable, stream));
    expect_same(replayed, expected);
  }
  ASSERT_CUDA(cudaGraphExecDestroy(executable));
  ASSERT_CUDA(cudaGraphDestroy(graph));
}

// A caller's allocator that frees nothing before it goes, as one for a graph must.
struct Keeping {
  foveal_context* source;
  std::vector<std::shared_ptr<void>> blocks;

  static void* allocate(void* user_data, size_t bytes, void* /*stream*/) {
    auto& self = *static_cast<Keeping*>(user_data);
    void* memory = nullptr;
    EXPECT_OK(foveal_allocate(self.source, bytes, &memory));
    self.blocks.emplace_back(memory, [from = self.source](void* own) { foveal_free(from, own); });
    return memory;
  }
};

TEST_P(StreamTest, AGraphCanBeClonedAndNestedAndOutlivesItsContext) {
  for (const bool has_allocator : {false, true}) {
    options.split = has_allocator ? FOVEAL_SPLIT_NONE : FOVEAL_SPLIT_SHAPE;
    Keeping allocator{context(), {}};
    foveal_context_options settings = context_options();
    settings.stream = stream;
    if (has_allocator) {
      settings.user_data = &allocator;
      settings.allocate = Keeping::allocate;
      settings.release = [](void* /*user_data*/, void* /*memory*/, void* /*stream*/) {};
    }
    const Tensor images = upload(frame(1));
    const Outputs replayed = spot(images);
    cudaGraph_t graph = nullptr, clone = nullptr, parent = nullptr;
    {
      const Context own = open_twin(settings);
      ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
      EXPECT_OK(run(own.get(), images, replayed));
      ASSERT_CUDA(cudaStreamEndCapture(stream, &graph));
    }
    cudaGraphNode_t child = nullptr;
    cudaGraphExec_t executable = nullptr;
    ASSERT_CUDA(cudaGraphClone(&clone, graph));
    ASSERT_CUDA(cudaGraphCreate(&parent, 0));
    ASSERT_CUDA(cudaGraphAddChildGraphNode(&child, parent, nullptr, 0, clone));
    ASSERT_CUDA(cudaGraphInstantiate(&executable, parent, 0));
    for (cudaGraph_t one : {graph, clone, parent}) ASSERT_CUDA(cudaGraphDestroy(one));

    for (const int seed : {2, 3}) {
      const Outputs expected = spot(upload(frame(seed)));
      images.write(frame(seed));
      ASSERT_CUDA(cudaGraphLaunch(executable, stream));
      expect_same(replayed, expected);
    }
    ASSERT_CUDA(cudaGraphExecDestroy(executable));
  }
}

// The stream is held shut while the call is made, with the copy of its pixels still queued.
TEST_P(StreamTest, ACallKeepsTheStreamsOrderAndDoesNotWait) {
  options.split = FOVEAL_SPLIT_SHAPE;
  const Tensor source = upload(frame(1));
  const Outputs expected = spot(source);
  const Tensor images = upload(frame(2));
  const Outputs actual = spot(images);
  ASSERT_OK(foveal_synchronize(context()));

  static std::atomic<bool> open;
  open = false;
  const auto gate = [](void* /*unused*/) {
    for (int i = 0; i < 10000 && !open; ++i)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
  };
  ASSERT_CUDA(cudaLaunchHostFunc(stream, gate, nullptr));
  ASSERT_CUDA(cudaMemcpyAsync(images.address(), source.address(), size_t{500} * 700,
                              cudaMemcpyDeviceToDevice, stream));
  EXPECT_OK(run(context(), images, actual));
  EXPECT_EQ(cudaStreamQuery(stream), cudaErrorNotReady);
  open = true;
  expect_same(actual, expected);
}

TEST_P(StreamTest, EveryOperationCanBeCaptured) {
  for (const auto& [name, make] : kOperations) {
    if (make == conv_plan_case) continue;  // Making a plan waits.
    for (uint64_t seed = 7000; seed < 7010; ++seed) {
      SCOPED_TRACE(std::string(name) + " with seed " + std::to_string(seed));
      const std::unique_ptr<Case> one = make({context(), device(), seed});
      ASSERT_OK(one->run(context()));  // The warm-up.
      one->poison_outputs();
      ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
      EXPECT_OK(one->run(context()));
      launch_captured(stream);
      one->check();
    }
  }
}

// As when a garbage collector drops a plan, or another thread goes on with its own work.
TEST_P(StreamTest, WorkOnAnotherStreamLeavesACaptureIntact) {
  const Tensor images = upload(frame(1));
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  const std::shared_ptr<void> other_stream = make_stream(true);
  foveal_context_options settings = context_options();
  settings.stream = other_stream.get();

  ASSERT_CUDA(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  EXPECT_OK(run(context(), images, actual));
  {
    const Context other = open_twin(settings);
    const std::unique_ptr<Case> one = conv_plan_case({other.get(), device(), 1});
    EXPECT_OK(one->run(other.get()));
    one->check();
  }
  launch_captured(stream);
  expect_same(actual, expected);
}

TEST_P(StreamTest, WorkOutlivesTheContextThatQueuedIt) {
  const Tensor images = upload(frame(1));
  const Outputs actual = poisoned_outputs(images);
  foveal_context_options settings = context_options();
  settings.stream = stream;
  for (int turn = 0; turn < 20; ++turn) EXPECT_OK(run(open_twin(settings).get(), images, actual));
  expect_same(actual, spot(images));
}

TEST_P(StreamTest, TheCallersCudaContextStaysCurrent) {
  void* driver = dlopen("libcuda.so.1", RTLD_NOW | RTLD_NOLOAD);
  const auto find = [&](const char* name) { return dlsym(driver, name); };
  const auto create = reinterpret_cast<int (*)(void**, unsigned, int)>(find("cuCtxCreate_v2"));
  const auto get_current = reinterpret_cast<int (*)(void**)>(find("cuCtxGetCurrent"));
  const auto destroy = reinterpret_cast<int (*)(void*)>(find("cuCtxDestroy_v2"));
  const Tensor images = upload(frame(1));
  const Outputs expected = spot(images);

  std::thread([&] {
    const auto call_and_expect_current = [&](void* wanted) {
      expect_same(spot(images), expected);
      EXPECT_NE(foveal_spot(context(), nullptr, nullptr, nullptr), FOVEAL_OK);
      void* current = this;
      EXPECT_EQ(get_current(&current), 0);
      EXPECT_EQ(current, wanted);
    };
    call_and_expect_current(nullptr);
    void* own = nullptr;
    ASSERT_EQ(create(&own, 0, 0), 0);
    call_and_expect_current(own);
    EXPECT_EQ(destroy(own), 0);
  }).join();
}

ON_BACKENDS(StreamTest, "cuda");

}  // namespace
