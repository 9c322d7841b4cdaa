// Calls from several threads at once, and from the child of a fork.
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <thread>

#include "tests/ops/spot/fixture.h"
#include "tests/support/case.h"
#include "tests/support/stream.h"

namespace {

class ThreadsTest : public SpotFixture {
 protected:
  // Each thread has a context and a stream, and calls `start` to wait for the others.
  using Work = std::function<void(int index, foveal_context*, const std::function<void()>& start)>;

  void on_eight_threads(const Work& work) const {
    constexpr int kThreads = 8;
    std::atomic<int> ready{0};
    const auto start = [&] {
      for (++ready; ready < kThreads;) std::this_thread::yield();
    };
    std::vector<std::thread> threads;
    threads.reserve(kThreads);
    for (int index = 0; index < kThreads; ++index) {
      threads.emplace_back([&, index] {
        EXPECT_STREQ(foveal_last_error(), "");
        const std::shared_ptr<void> stream = make_stream(on_gpu());
        foveal_context_options settings = context_options();
        settings.stream = stream.get();
        const Context own = open_twin(settings);
        work(index, own.get(), start);
        EXPECT_OK(foveal_synchronize(own.get()));
      });
    }
    for (std::thread& thread : threads) thread.join();
  }
};

TEST_P(ThreadsTest, EightRunEveryOperationAtOnce) {
  on_eight_threads([&](int index, foveal_context* own, const auto& start) {
    std::vector<std::unique_ptr<Case>> cases;
    for (uint64_t seed = 2000 + 4 * index; cases.size() < 4 * kOperations.size(); ++seed) {
      for (const auto& [name, make] : kOperations) cases.push_back(make({own, device(), seed}));
    }
    start();
    for (int round = 0; round < 3; ++round) {
      for (const auto& one : cases) EXPECT_OK(one->run(own));
      // Each thread has a message of its own.
      EXPECT_REFUSED(foveal_context_set_threads(own, -1 - index), FOVEAL_INVALID_ARGUMENT,
                     "threads is -" + std::to_string(1 + index));
    }
    for (const auto& one : cases) one->check();
  });
}

TEST_P(ThreadsTest, ContextsAndStreamsComeAndGoOnEight) {
  on_eight_threads([&](int index, foveal_context* own, const auto& start) {
    const std::unique_ptr<Case> one = kOperations[index].second({own, device(), 1});
    start();
    for (int turn = 0; turn < 50; ++turn) {
      const std::shared_ptr<void> stream = make_stream(on_gpu());
      foveal_context_options settings = context_options();
      settings.stream = stream.get();
      const Context brief = open_twin(settings);
      EXPECT_OK(one->run(brief.get()));
      EXPECT_OK(foveal_synchronize(brief.get()));
    }
    one->check();
  });
}

TEST_P(ThreadsTest, EightShareAnImageAndAPlan) {
  const Tensor images = upload(scene(1, {1, 300, 520}));
  foveal_conv_plan* plan = nullptr;
  ASSERT_OK(foveal_conv_plan_create(context(), upload(Random(2).normal({4, 1, 3, 3})), nullptr,
                                    nullptr, &plan));
  std::vector<Outputs> spots;
  std::vector<Tensor> filtered;
  for (int index = 0; index <= 8; ++index) {
    spots.push_back(poisoned_outputs(images));
    filtered.push_back(poisoned<float>({4, 298, 518}));
  }
  const foveal_tensor* shared = images;
  const auto call_both = [&](int index, foveal_context* on) {
    const foveal_spot_outputs all = spots[index].all();
    EXPECT_OK(foveal_spot(on, shared, &all, nullptr));
    EXPECT_OK(foveal_conv_plan_run(on, plan, shared, filtered[index]));
  };
  on_eight_threads([&](int index, foveal_context* own, const auto& start) {
    start();
    call_both(index, own);
  });
  call_both(8, context());
  for (int index = 0; index < 8; ++index) {
    expect_same(spots[index], spots[8]);
    EXPECT_TRUE(filtered[index].read_bytes() == filtered[8].read_bytes());
  }
  EXPECT_OK(foveal_conv_plan_destroy(plan));
}

ON_EVERY_BACKEND(ThreadsTest);

class ForkTest : public SpotFixture {
 protected:
  static void in_a_child(const std::function<void()>& body) {
    std::fflush(stdout);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    if (child == 0) {
      alarm(120);  // Turns a hang into a failure.
      body();
      std::fflush(stdout);
      _exit(HasFailure() ? 1 : 0);
    }
    int status = -1;
    ASSERT_EQ(waitpid(child, &status, 0), child);
    EXPECT_EQ(status, 0);
  }
};

TEST_P(ForkTest, TheChildGetsTheSameResultOrOnAGpuAClearError) {
  const Tensor images = upload(scene(1, {300, 520}));
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  Context used = open_twin(context_options());
  ASSERT_OK(run(used.get(), images, actual));
  in_a_child([&] {
    used.reset();
    if (on_gpu()) {
      EXPECT_REFUSED(run(context(), images, actual), FOVEAL_DEVICE_UNAVAILABLE, "child of a fork");
      return;
    }
    expect_same(spot(images), expected);
    in_a_child([&] { expect_same(spot(images), expected); });
  });
  expect_same(spot(images), expected);
}

ON_EVERY_BACKEND(ForkTest);

class BusyForkTest : public ForkTest {};

TEST_P(BusyForkTest, TheChildWorksThoughAnotherThreadWasInACall) {
  const Tensor images = upload(scene(1, {200, 300}));
  const Outputs expected = spot(images);
  const Outputs others = poisoned_outputs(images);
  std::atomic<bool> done{false};
  std::thread busy([&, own_images = images] {
    const Context own = open_twin(context_options());
    while (!done) EXPECT_OK(run(own.get(), own_images, others));
  });
  for (int turn = 0; turn < 10; ++turn) in_a_child([&] { expect_same(spot(images), expected); });
  done = true;
  busy.join();
}

ON_BACKENDS(BusyForkTest, "baseline");

}  // namespace
