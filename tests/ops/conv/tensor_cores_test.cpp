// The family "tensor", with the instructions that the GPU takes by default, and with mma.sync.
#include "tests/ops/conv/fixture.h"
#include "tests/ops/conv/form.h"
#include "tests/support/stream.h"

namespace {

class ConvTensorCoresTest : public ConvFixture {
 protected:
  void SetUp() override {
    ConvFixture::SetUp();
    if (IsSkipped() || HasFatalFailure()) return;
    const auto kernels =
        kernels_run_by([&] { convolve(upload(Floats({64, 1})), Floats({64, 64, 1})); });
    const bool has_them = std::count(kernels.begin(), kernels.end(), "pack_tiles") > 0;
    if (!has_them && std::getenv("FOVEAL_REQUIRE_GPU") == nullptr)
      GTEST_SKIP() << "no tensor cores";
  }

  // Runs `check` in both layouts, with each of the type's variants, and no other.
  void in_every_way(foveal_dtype dtype, const std::function<void()>& check) {
    const std::string type = dtype == kFloat32   ? "float32"
                             : dtype == kFloat16 ? "float16"
                                                 : "bfloat16";
    for (const char* form : {"tensor", "tensor_mma"}) {
      const std::string name =
          "conv.cuda." + type + "." + form + "_blocked.pixels=0,channels=0,parts=0";
      ASSERT_OK(foveal_context_prefer_variant(context(), name.c_str()));
      for (const int32_t layout : {FOVEAL_CHANNELS_LAST, FOVEAL_CHANNELS_FIRST}) {
        SCOPED_TRACE(name + ", layout " + std::to_string(layout));
        options.layout = layout;
        EXPECT_THAT(variants_run_by(check), testing::Contains(name));
      }
    }
  }

  void expect_error_under(double bound, const Floats& x, const Floats& weight, double least = 0) {
    const Array<double> expected = reference::conv(x.as<double>(), weight, {}, options);
    in_every_way(kFloat32, [&] {
      const Exact sums = in_layout(x.as<long double>(), weight.as<long double>(), kFloat32);
      const double error = relative_error(sums.as<float>(), expected);
      EXPECT_LE(error, bound);
      EXPECT_GE(error, least);
    });
  }

  // In every type and precision, for values whose sums float32 holds.
  void expect_exact(const Exact& x, const Exact& weight, const std::vector<float>& bias = {}) {
    SCOPED_TRACE(testing::PrintToString(x.shape) + " by " + testing::PrintToString(weight.shape));
    const Exact sums =
        reference::conv(x.as<double>(), weight.as<float>(), bias, options).as<long double>();
    for (const foveal_dtype dtype : {kFloat32, kFloat16, kBfloat16}) {
      const Exact expected = rounded_to(dtype, sums);
      for (options.precision = dtype == kFloat32 ? 1 : 0; options.precision >= 0;
           --options.precision)
        in_every_way(dtype,
                     [&] { EXPECT_TRUE(matches(in_layout(x, weight, dtype, bias), expected)); });
    }
    options.precision = FOVEAL_PRECISION_FULL;
  }

  Exact integers(const Shape& shape, int largest = 3) {
    Exact values(shape);
    for (long double& value : values.values) value = random.between(-largest, largest);
    return values;
  }

  void set_steps(int stride, int dilation, int padding) {
    std::fill_n(options.stride, 3, stride);
    std::fill_n(options.dilation, 3, dilation);
    std::fill_n(options.padding_before, 3, padding);
    std::fill_n(options.padding_after, 3, padding);
  }

  Random random{1};
};

Floats times(double factor, Floats array) {
  for (float& value : array.values) value = static_cast<float>(value * factor);
  return array;
}

TEST_P(ConvTensorCoresTest, KeepFloat32sAccuracyAtAnyScale) {
  const Floats x = random.normal({2, 96, 9, 10}), weight = random.normal({40, 96, 3, 3});
  for (const auto& [pixels, taps] :
       {std::pair(1.0, 1.0), {1e-20, 1}, {1e20, 1}, {1, 1e-20}, {1, 1e20}, {1e-20, 1e20}})
    expect_error_under(4e-7, times(pixels, x), times(taps, weight));
  Floats mixed = x;
  for (float& value : mixed.values)
    value *= static_cast<float>(std::pow(10, random.uniform(-20, 20)));
  expect_error_under(4e-7, mixed, weight);
}

TEST_P(ConvTensorCoresTest, KeepItInLongSumsAndWhereNoTermsCancel) {
  for (const int64_t channels : {64, 900, 5000}) {
    SCOPED_TRACE(channels);
    Floats x = random.normal({1, channels, 6, 7}), weight = random.normal({32, channels, 3, 3});
    expect_error_under(4e-7, x, weight);
    for (Floats* array : {&x, &weight}) {
      for (float& value : array->values) value = std::abs(value);
    }
    expect_error_under(4e-7, x, weight);
  }
}

TEST_P(ConvTensorCoresTest, Tf32IsOnlyByChoice) {
  options.precision = FOVEAL_PRECISION_TF32;
  expect_error_under(4e-4, random.normal({2, 96, 9, 10}), random.normal({40, 96, 3, 3}), 1e-4);
}

TEST_P(ConvTensorCoresTest, IntegersOfSixteenBitsComeOutExact) {
  const Exact x = integers({2, 32, 5, 6}, 65535), weight = integers({32, 32, 1, 1}, 7);
  const Exact expected = reference::conv(x, weight, {}, options);
  in_every_way(kFloat32, [&] { EXPECT_TRUE(matches(in_layout(x, weight, kFloat32), expected)); });
}

TEST_P(ConvTensorCoresTest, TakeEveryOption) {
  for (int seed = 0; seed < 60; ++seed) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const ConvLayer layer =
        random_conv_for_form(seed, seed % 2 == 0 ? "tensor" : "tensor_load4_store4");
    options = layer.options;
    expect_exact(integers(layer.x), integers(layer.weight),
                 integers({layer.weight[0]}).as<float>().values);
  }
}

TEST_P(ConvTensorCoresTest, TakeFarTapsLargeKernelsAndTinyImages) {
  for (const int32_t mode : {FOVEAL_PAD_ZEROS, FOVEAL_PAD_REPLICATE, FOVEAL_PAD_REFLECT}) {
    options.padding_mode = mode;
    set_steps(1, 12, 12);
    expect_exact(integers({2, 16, 33, 20}), integers({32, 16, 3, 3}));
    set_steps(4, 6, 3);
    expect_exact(integers({2, 16, 47, 50}), integers({32, 16, 3, 3}));
    set_steps(2, 1, 3);
    expect_exact(integers({2, 3, 61, 70}), integers({64, 3, 7, 7}));
  }
  set_steps(16, 1, 0);
  expect_exact(integers({2, 3, 64, 80}), integers({32, 3, 16, 16}));
  expect_exact(integers({2, 16, 64, 80}), integers({32, 16, 2, 2}));
  set_steps(1, 1, 0);
  expect_exact(integers({1, 16, 700}), integers({32, 16, 300}));
  expect_exact(integers({70, 16, 15, 15}), integers({32, 16, 15, 15}));
  expect_exact(integers({1, 16, 1100, 2}), integers({32, 16, 3, 1}));
}

// Enough pixels for the larger blocks, and for each to take several turns.
TEST_P(ConvTensorCoresTest, TakeLargeImages) {
  set_steps(1, 1, 0);
  expect_exact(integers({3, 16, 141, 139}), integers({24, 16, 2, 3}));
  expect_exact(integers({2, 16, 160, 159}), integers({64, 16, 2, 2}));
  expect_exact(integers({2, 72, 6300}), integers({248, 72, 1}));
}

TEST_P(ConvTensorCoresTest, InfinityAndNanLandWhereTheirTermsDo) {
  set_steps(1, 1, 1);
  for (const int64_t channels : {3, 20, 64}) {
    Exact x = integers({2, channels, 9, 10}), weight = integers({32, channels, 3, 3});
    x(0, 0, 0, 0) = x(0, 1, 4, 4) = INFINITY;
    x(0, channels - 1, 5, 5) = x(1, 2, 8, 9) = -INFINITY;
    x(1, 1, 3, 3) = NAN;
    options.padding_mode = FOVEAL_PAD_ZEROS;
    expect_exact(x, weight);
    options.padding_mode = FOVEAL_PAD_REPLICATE;  // The reference leaves zeros out.
    weight(1, 0, 1, 1) = weight(2, 2, 0, 0) = INFINITY;
    weight(3, 1, 1, 1) = -INFINITY;
    weight(4, 0, 2, 2) = NAN;
    expect_exact(x, weight);
  }
}

// What rounding takes from one factor may have either sign, and any size.
TEST_P(ConvTensorCoresTest, AnInfinityKeepsItsSignBesideAnyFactor) {
  for (const double scale : {1e-10, 1.0, 1e10, 1e30}) {
    for (const bool is_weight : {false, true}) {
      Floats x = times(is_weight ? scale : 1, random.normal({1, 32, 50}));
      Floats weight = times(is_weight ? 1 : scale, random.normal({50, 32, 1}));
      for (int i = 0; i < 50; ++i) (is_weight ? weight(i, i % 32, 0) : x(0, i % 32, i)) = INFINITY;
      const Array<double> expected = reference::conv(x.as<double>(), weight, {}, options);
      in_every_way(kFloat32, [&] {
        EXPECT_TRUE(
            matches(in_layout(x.as<long double>(), weight.as<long double>(), kFloat32), expected));
      });
    }
  }
}

#ifdef FOVEAL_HAS_CUDA
// The layer is small, so that its sums go in parts, through scratch.
TEST_P(ConvTensorCoresTest, OnePlanServesStreamsAndGraphsAtOnceWithTheSameBits) {
  set_steps(1, 1, 1);
  const Floats weight = random.normal({64, 512, 3, 3});
  foveal_conv_plan* plan = nullptr;
  ASSERT_OK(foveal_conv_plan_create(context(), upload(weight), nullptr, &options, &plan));
  struct Lane {
    std::shared_ptr<void> stream;
    Context context;
    Tensor x, output;
    Floats expected;
    cudaGraphExec_t graph;
  };
  std::vector<Lane> lanes;
  for (int i = 0; i < 6; ++i) {
    foveal_context_options settings = context_options();
    const std::shared_ptr<void> stream = make_stream(true);
    settings.stream = stream.get();
    const Tensor x = upload(random.normal({1, 512, 7, 7}));
    lanes.push_back({stream, open_twin(settings), x, poisoned<float>({1, 64, 7, 7}),
                     convolve(x, weight), nullptr});
    if (i % 2 == 0) continue;
    auto* queue = static_cast<cudaStream_t>(stream.get());
    cudaGraph_t graph = nullptr;
    ASSERT_CUDA(cudaStreamBeginCapture(queue, cudaStreamCaptureModeGlobal));
    EXPECT_OK(foveal_conv_plan_run(lanes[i].context.get(), plan, x, lanes[i].output));
    ASSERT_CUDA(cudaStreamEndCapture(queue, &graph));
    ASSERT_CUDA(cudaGraphInstantiate(&lanes[i].graph, graph, 0));
    ASSERT_CUDA(cudaGraphDestroy(graph));
  }
  for (int round = 0; round < 20; ++round) {
    for (int i = 0; i < 60; ++i) {
      const Lane& lane = lanes[i % lanes.size()];
      if (lane.graph != nullptr) {
        ASSERT_CUDA(cudaGraphLaunch(lane.graph, static_cast<cudaStream_t>(lane.stream.get())));
      } else {
        ASSERT_OK(foveal_conv_plan_run(lane.context.get(), plan, lane.x, lane.output));
      }
    }
    ASSERT_CUDA(cudaDeviceSynchronize());
    for (const Lane& lane : lanes) ASSERT_TRUE(matches(lane.output.read<float>(), lane.expected));
  }
  for (size_t i = 1; i < lanes.size(); i += 2) ASSERT_CUDA(cudaGraphExecDestroy(lanes[i].graph));
  EXPECT_OK(foveal_conv_plan_destroy(plan));
}
#endif

// Each call starts before the last has ended, and must not read its input or reuse its scratch.
TEST_P(ConvTensorCoresTest, ACallWaitsForTheOneThatWritesItsInput) {
  constexpr int64_t kChannels = 512, kRounds = 100;
  Floats shift({kChannels, kChannels, 3});
  for (int64_t c = 0; c < kChannels; ++c) shift(c, (c + 1) % kChannels, 1) = 1;
  set_steps(1, 1, 1);
  foveal_conv_plan* plan = nullptr;
  ASSERT_OK(foveal_conv_plan_create(context(), upload(shift), nullptr, &options, &plan));
  for (const int64_t length : {50, 5000}) {
    Floats x = integers({kChannels, length}, 1000).as<float>();
    const std::array turns{upload(x), poisoned<float>(x.shape)};
    for (int round = 0; round < kRounds; ++round)
      ASSERT_OK(
          foveal_conv_plan_run(context(), plan, turns.at(round % 2), turns.at(1 - round % 2)));
    std::rotate(x.values.begin(), x.values.begin() + kRounds * length, x.values.end());
    EXPECT_TRUE(matches(turns[0].read<float>(), x));
  }
  EXPECT_OK(foveal_conv_plan_destroy(plan));
}

ON_BACKENDS(ConvTensorCoresTest, "cuda");

}  // namespace
