// The conventions that every operation shares: tensors, structs, errors, threads and scratch.
#include <sys/wait.h>
#include <unistd.h>

#include <cstddef>
#include <memory>
#include <set>
#include <thread>

#include "tests/support/allocator.h"
#include "tests/support/spot.h"

namespace {

using Context = std::unique_ptr<foveal_context, decltype(&foveal_context_destroy)>;

class ContextTest : public SpotFixture {
 protected:
  static Context open(const foveal_context_options& settings) {
    foveal_context* made = nullptr;
    EXPECT_OK(foveal_context_create(&settings, &made));
    return {made, foveal_context_destroy};
  }

  // A context like the fixture's, down to the instruction set.
  Context open_twin(const foveal_context_options& settings) const {
    Context twin = open(settings);
    if (!on_gpu()) {
      EXPECT_OK(foveal_context_set_instruction_set(twin.get(), GetParam()));
    }
    return twin;
  }

  Tensor noise() const { return upload(Random(1).noise<uint8_t>({300, 520})); }
};

TEST_P(ContextTest, RefusesMalformedTensors) {
  const Tensor x = upload(Array<float>(Shape{2, 3}));
  const Tensor output = poisoned<float>({1, 2});
  const double q = 0.5;
  const auto with = [&](const std::function<void(foveal_tensor&)>& change) {
    foveal_tensor changed = *x.get();
    change(changed);
    return foveal_quantile(context(), &changed, &q, 1, output, nullptr);
  };
  Shape negative{2, -3};
  Shape vast{INT64_MAX / 2, 3};
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(with([](auto& t) { t.data = nullptr; }), invalid, "x.data is null");
  EXPECT_REFUSED(with([](auto& t) { t.shape = nullptr; }), invalid, "x.shape is null");
  EXPECT_REFUSED(with([](auto& t) { t.ndim = 99; }), invalid, "x has 99 axes");
  EXPECT_REFUSED(with([](auto& t) { t.byte_offset += 1; }), invalid, "x is not aligned");
  EXPECT_REFUSED(with([](auto& t) { t.dtype.lanes = 4; }), FOVEAL_INVALID_TYPE, "float32x4");
  EXPECT_REFUSED(with([](auto& t) { t.device = {FOVEAL_CUDA, 7}; }), invalid,
                 "x is on CUDA device 7");
  EXPECT_REFUSED(with([&](auto& t) { t.shape = negative.data(); }), invalid, "negative");
  EXPECT_REFUSED(with([&](auto& t) { t.shape = vast.data(); }), invalid, "too large");
  EXPECT_REFUSED(with([&](auto& t) { t.strides = vast.data(); }), invalid, "too large");
  EXPECT_REFUSED(foveal_quantile(context(), nullptr, &q, 1, output, nullptr), invalid, "x is null");
  EXPECT_REFUSED(foveal_quantile(nullptr, x, &q, 1, output, nullptr), invalid, "context is null");
  EXPECT_REFUSED(foveal_quantile(context(), x, &q, 1, x.view({1, 2}, {}, 4), nullptr), invalid,
                 "output overlaps x");
  EXPECT_REFUSED(foveal_quantile(context(), x, &q, 1, output.view({1, 2}, {2, 0}), nullptr),
                 invalid, "must be dense");
  EXPECT_TRUE(output.is_untouched());
}

TEST_P(ContextTest, TakesShorterAndLongerStructs) {
  const Tensor images = noise();
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  const foveal_spot_outputs outputs = actual.all();

  foveal_spot_options older;
  std::memset(&older, 0xff, sizeof older);
  ASSERT_OK(foveal_spot_options_init(&older, offsetof(foveal_spot_options, top_k)));
  EXPECT_EQ(older.top_k, -1) << "written past the caller's struct";
  ASSERT_OK(foveal_spot(context(), images, &outputs, &older));
  expect_same(actual, expected);

  struct {
    foveal_spot_options known;
    int64_t later = 5;
  } newer;
  ASSERT_OK(foveal_spot_options_init(&newer.known, sizeof newer));
  EXPECT_OK(foveal_spot(context(), images, &outputs, &newer.known));
  newer.later = 1;
  EXPECT_REFUSED(foveal_spot(context(), images, &outputs, &newer.known), FOVEAL_UNSUPPORTED,
                 "at byte");
  const foveal_spot_options unset{};
  EXPECT_REFUSED(foveal_spot(context(), images, &outputs, &unset), FOVEAL_INVALID_ARGUMENT,
                 "struct_size is 0");
}

TEST_P(ContextTest, GivesTheSameBitsAtAnyThreadCount) {
  const Tensor images = noise();
  const Outputs expected = spot(images);
  for (const int threads : {1, 2, 7}) {
    ASSERT_OK(foveal_context_set_threads(context(), threads));
    expect_same(spot(images), expected);
  }
}

TEST_P(ContextTest, ContextsRunSideBySideOnFreshThreads) {
  const Tensor images = noise();
  const Outputs expected = spot(images);
  std::vector<Outputs> results;
  std::vector<std::thread> threads;
  results.reserve(8);
  threads.reserve(8);
  for (int i = 0; i < 8; ++i) results.push_back(poisoned_outputs(images));
  for (const Outputs& outputs : results) {
    threads.emplace_back([&, own_images = images] {
      EXPECT_STREQ(foveal_last_error(), "");
      const Context own = open_twin(context_options());
      EXPECT_OK(run(own.get(), own_images, outputs));
      EXPECT_OK(foveal_synchronize(own.get()));
    });
  }
  for (std::thread& thread : threads) thread.join();
  for (const Outputs& outputs : results) expect_same(outputs, expected);
}

TEST_P(ContextTest, SurvivesTheFailureOfEachAllocation) {
  const Tensor images = noise();
  const Outputs expected = spot(images);
  const Outputs actual = poisoned_outputs(images);
  CountingAllocator allocator{context()};
  const Context own = open_twin(allocator.attached_to(context_options()));
  int failures = 0;
  for (;; ++failures) {
    allocator.until_failure = failures;
    const foveal_status status = run(own.get(), images, actual);
    ASSERT_EQ(allocator.live_bytes, 0) << "a leak when allocation " << failures << " fails";
    if (allocator.until_failure >= 0) break;
    EXPECT_REFUSED(status, FOVEAL_OUT_OF_MEMORY, "allocator refused");
  }
  EXPECT_GT(failures, 5);
  expect_same(actual, expected);
}

ON_EVERY_BACKEND(ContextTest);

class ForkTest : public ContextTest {};

TEST_P(ForkTest, TheChildGetsTheSameResult) {
  const Tensor images = noise();
  const Outputs expected = spot(images);
  const pid_t child = fork();
  ASSERT_GE(child, 0);
  if (child == 0) {
    alarm(60);  // Turns a hang into a failure.
    expect_same(spot(images), expected);
    _exit(HasFailure() ? 1 : 0);
  }
  int status = -1;
  ASSERT_EQ(waitpid(child, &status, 0), child);
  EXPECT_EQ(status, 0);
}

ON_BACKENDS(ForkTest, "baseline");

TEST(Context, AGpuThatIsNotThereIsAnError) {
  foveal_context_options settings = defaults(foveal_context_options_init);
  settings.device = {FOVEAL_CUDA, 999};
  foveal_context* context = nullptr;
  EXPECT_REFUSED(foveal_context_create(&settings, &context), FOVEAL_DEVICE_UNAVAILABLE, "CUDA GPU");
  EXPECT_EQ(context, nullptr);
}

TEST(Context, RefusesBadSettings) {
  foveal_context* context = nullptr;
  ASSERT_OK(foveal_context_create(nullptr, &context));
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(foveal_context_set_threads(context, -1), invalid, "threads is -1");
  EXPECT_REFUSED(foveal_context_set_stream(context, context), invalid, "a CPU context has none");
  EXPECT_REFUSED(foveal_context_set_instruction_set(context, "mmx"), invalid, "\"mmx\"");
  EXPECT_REFUSED(foveal_context_prefer_variant(context, "conv"), invalid, "no variant named conv");
  void* memory = nullptr;
  EXPECT_REFUSED(foveal_allocate(context, size_t{1} << 60, &memory), FOVEAL_OUT_OF_MEMORY, "bytes");
  EXPECT_OK(foveal_context_destroy(context));
}

// A new kernel joins this list once some test calls for_each_variant for it.
TEST(Variants, EveryKernelHasATestThatForcesItsVariants) {
  std::set<std::string> kernels;
  for (size_t index = 0; foveal_variant_name(index) != nullptr; ++index) {
    const std::string name = foveal_variant_name(index);
    kernels.insert(name.substr(0, name.find('.')));
  }
  EXPECT_THAT(kernels,
              testing::ElementsAre("aim", "conv", "detail", "foveate", "im2col", "label", "otsu",
                                   "pack_weights", "pyramid", "quantile", "repack", "score"));
}

}  // namespace
