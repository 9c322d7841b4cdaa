// What a program may have done to its threads before it calls.
#include <pthread.h>
#include <unistd.h>

#include <cfenv>
#include <csignal>
#include <filesystem>
#include <fstream>

#ifdef __x86_64__
#include <pmmintrin.h>
#endif

#include "tests/ops/spot/fixture.h"
#include "tests/support/case.h"

namespace {

// Runs `body` on a new thread, and gives what that ended with.
void* on_a_thread(std::function<void()> body, const pthread_attr_t* attributes = nullptr) {
  const auto start = [](void* function) -> void* {
    (*static_cast<std::function<void()>*>(function))();
    return nullptr;
  };
  pthread_t thread{};
  void* result = nullptr;
  EXPECT_EQ(pthread_create(&thread, attributes, start, &body), 0);
  EXPECT_EQ(pthread_join(thread, &result), 0);
  return result;
}

class HostStateTest : public SpotFixture {
 protected:
  Tensor frame() const { return upload(scene(1, {300, 520})); }
};

TEST_P(HostStateTest, FloatingPointModesNeitherTrapNorChangeResults) {
  const Context fresh = open_twin(context_options());  // Its workers start under those modes.
  for_each_case({context(), device(), 3000}, 10, [&](Case& one) {
    ASSERT_OK(one.run(context()));
    const std::vector<unsigned char> usual = one.output_bytes();
    one.poison_outputs();
    std::feclearexcept(FE_ALL_EXCEPT);
    std::fesetround(FE_UPWARD);
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW);
#ifdef __x86_64__
    _MM_SET_FLUSH_ZERO_MODE(_MM_FLUSH_ZERO_ON);
    _MM_SET_DENORMALS_ZERO_MODE(_MM_DENORMALS_ZERO_ON);
    const unsigned mode = _mm_getcsr();
#endif
    const foveal_status status = one.run(fresh.get());
#ifdef __x86_64__
    EXPECT_EQ(_mm_getcsr(), mode);
#endif
    std::fesetenv(FE_DFL_ENV);
    EXPECT_OK(status);
    EXPECT_TRUE(one.output_bytes() == usual);
  });
}

TEST_P(HostStateTest, ACancelledThreadFinishesItsCallFirst) {
  const Tensor images = frame();
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  Context own = open_twin(context_options());
  const auto cancellation_point = [](void* /*unused*/, const char* /*name*/) {
    pthread_testcancel();
  };
  ASSERT_OK(foveal_context_set_trace(own.get(), cancellation_point, nullptr));
  foveal_status status = -1;
  const void* ending = on_a_thread([&] {
    pthread_cancel(pthread_self());
    status = run(own.get(), images, actual);
    own.reset();
    pthread_testcancel();
  });
  EXPECT_EQ(ending, PTHREAD_CANCELED);
  EXPECT_OK(status);
  expect_same(actual, expected);
}

#ifndef FOVEAL_SANITIZED  // Sanitizers need far more stack, and threads of their own.

TEST_P(HostStateTest, ASmallStackIsEnough) {
  constexpr size_t kStack = size_t{128} << 10;  // docs/embedding.md promises this.
  pthread_attr_t small;
  pthread_attr_init(&small);
  ASSERT_EQ(pthread_attr_setstacksize(&small, kStack), 0);
  pthread_attr_setguardsize(&small, size_t{1} << 20);
  ASSERT_OK(foveal_context_set_threads(context(), 1));
  const Tensor large = upload(scene(1, {1030, 1030}));
  const Outputs outputs = poisoned_outputs(large);
  on_a_thread([&] { EXPECT_OK(run(context(), large, outputs)); }, &small);
  for_each_case({context(), device(), 4000}, 30,
                [&](Case& one) { on_a_thread([&] { EXPECT_OK(one.run(context())); }, &small); });
  pthread_attr_destroy(&small);
}

class WorkersTest : public HostStateTest {
 protected:
  static std::vector<std::filesystem::path> other_threads() {
    std::vector<std::filesystem::path> threads;
    for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
      if (entry.path().filename() != std::to_string(getpid())) threads.push_back(entry.path());
    }
    return threads;
  }
};

TEST_P(WorkersTest, TakeNoneOfTheProgramsSignals) {
  const auto before = other_threads();
  spot(frame());
  int workers = 0;
  for (const auto& thread : other_threads()) {
    if (std::find(before.begin(), before.end(), thread) != before.end()) continue;
    ++workers;
    std::ifstream status(thread / "status");
    std::string word;
    while (status >> word && word != "SigBlk:") continue;
    uint64_t blocked = 0;
    status >> std::hex >> blocked;
    for (const int signal : {SIGINT, SIGTERM, SIGCHLD}) EXPECT_EQ(blocked >> (signal - 1) & 1, 1);
  }
  EXPECT_EQ(workers, context_options().threads - 1);
  sigset_t own;
  pthread_sigmask(SIG_BLOCK, nullptr, &own);
  EXPECT_EQ(sigismember(&own, SIGTERM), 0);
}

TEST_P(WorkersTest, ThatCannotStartLeaveTheWorkToTheCaller) {
  const Tensor images = frame();
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  const Context own = open_twin(context_options());
  const size_t before = other_threads().size();
  pthread_attr_t usual;
  pthread_attr_t impossible;
  pthread_getattr_default_np(&usual);
  pthread_attr_init(&impossible);
  pthread_attr_setstacksize(&impossible, size_t{1} << 60);
  ASSERT_EQ(pthread_setattr_default_np(&impossible), 0);
  const foveal_status status = run(own.get(), images, actual);
  pthread_setattr_default_np(&usual);
  EXPECT_OK(status);
  EXPECT_LE(other_threads().size(), before);
  expect_same(actual, expected);
}

ON_BACKENDS(WorkersTest, "baseline");

#endif

ON_EVERY_BACKEND(HostStateTest);

}  // namespace
