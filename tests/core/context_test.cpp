// The conventions that every operation shares: tensors, settings and errors.
#include <cstddef>
#include <set>

#include "tests/ops/spot/fixture.h"

namespace {

class ContextTest : public SpotFixture {
 protected:
  Tensor frame() const { return upload(scene(1, {300, 520})); }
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
  EXPECT_REFUSED(with([](auto& t) { t.byte_offset = -4; }), invalid, "x.byte_offset is");
  Shape below_zero{-(int64_t{1} << 52), 1};
  EXPECT_REFUSED(with([&](auto& t) { t.strides = below_zero.data(); }), invalid, "address space");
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
  const Tensor images = frame();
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
  const Tensor images = frame();
  const Outputs expected = spot(images);
  for (const int threads : {1, 2, 7}) {
    ASSERT_OK(foveal_context_set_threads(context(), threads));
    expect_same(spot(images), expected);
  }
}

TEST_P(ContextTest, TakesAtMost4096Threads) {
  EXPECT_OK(foveal_context_set_threads(context(), 4096));
  EXPECT_REFUSED(foveal_context_set_threads(context(), 4097), FOVEAL_INVALID_ARGUMENT, "threads");
}

ON_EVERY_BACKEND(ContextTest);

TEST(Context, AGpuThatIsNotThereIsAnError) {
  foveal_context_options settings = defaults(foveal_context_options_init);
  settings.device = {FOVEAL_CUDA, 999};
  foveal_context* context = nullptr;
  EXPECT_REFUSED(foveal_context_create(&settings, &context), FOVEAL_DEVICE_UNAVAILABLE, "CUDA GPU");
  EXPECT_EQ(context, nullptr);
}

TEST(Context, RefusesBadSettings) {
  foveal_context* context = nullptr;
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  foveal_context_options second_cpu = defaults(foveal_context_options_init);
  second_cpu.device.id = 1;
  EXPECT_REFUSED(foveal_context_create(&second_cpu, &context), invalid, "device.id is 1");
  ASSERT_OK(foveal_context_create(nullptr, &context));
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
  kernels.erase("pack_tiles");  // Only CUDA has it, and the tests of tensor cores run each type's.
  EXPECT_THAT(kernels,
              testing::ElementsAre(
                  "aim", "cells", "conv", "cutoff", "detail", "enlarge", "envelope", "foveate",
                  "gaps", "gaze_gradient", "holes", "im2col", "label", "level_gradient", "mend",
                  "nearest", "neighbours", "noise_cut", "otsu", "pack_weights", "pyramid",
                  "pyramid_gradient", "quantile", "repack", "sample", "score", "select", "shrink",
                  "sorted_quantile", "spectrum", "spread", "surface", "sweep", "tile_product"));
}

}  // namespace
