#include "tests/ops/conv/fixture.h"
#include "tests/ops/conv/form.h"
#include "tests/ops/conv/reference.h"

namespace {

using testing::ElementsAre;

class ConvTest : public ConvFixture {
 protected:
  // `x` is channels first. It is checked in both layouts.
  template <typename Element>
  void check(const Array<Element>& x, const Floats& weight, const std::vector<float>& bias = {},
             int misalignment = 1) {
    SCOPED_TRACE(testing::PrintToString(x.shape) + " by " + testing::PrintToString(weight.shape));
    const Array<double> expected = reference::conv(x.template as<double>(), weight, bias, options);
    const size_t rank = x.shape.size();
    options.layout = FOVEAL_CHANNELS_LAST;
    const Floats last =
        convolve(upload(x.permuted(moving(rank, 1, rank - 1)), misalignment), weight, bias);
    EXPECT_LT(relative_error(last.permuted(moving(rank, rank - 1, 1)), expected), 1e-5);
    options.layout = FOVEAL_CHANNELS_FIRST;
    const Floats first = convolve(upload(x, misalignment), weight, bias);
    ASSERT_EQ(first.shape, expected.shape);
    EXPECT_LT(relative_error(first, expected), 1e-5);
  }

  // Random in all that a variant's form leaves open.
  void check_random_case(int seed, const std::string& form) {
    SCOPED_TRACE("seed " + std::to_string(seed));
    const ConvLayer layer = random_conv_for_form(seed, form);
    options = layer.options;
    Random random(seed);
    const Floats bias = random.normal({seed % 5 == 0 ? 0 : layer.weight[0]});
    Floats x = random.normal(layer.x);
    // Tiles read past the edges and past the last channel, and none of that may reach a sum.
    if (seed % 4 == 3) x.values.front() = x.values.back() = NAN;
    // Scaled as a network's are. Sums far past relu6's range would leave it nothing to pass on.
    Floats weight = random.normal(layer.weight);
    const float scale = 3 / std::sqrt(static_cast<float>(weight.at(0).values.size()));
    for (float& value : weight.values) value *= scale;
    const bool is_for_halves = swept_variant().find("float16") != std::string::npos;
    if (is_for_halves || (form.empty() && seed % 3 == 1)) check_halves(x, weight, bias.values);
    if (is_for_halves) return;
    check(x, weight, bias.values, layer.misalignment);
    // Every float64 variant is one of these.
    if (seed % 3 == 0 && std::regex_search(form, std::regex("^$|blocked|packed"))) {
      check(x.as<double>(), weight, bias.values, layer.misalignment);
    }
    if (!std::regex_search(form, std::regex("filter|packed"))) return;
    options.activation = FOVEAL_ACTIVATION_NONE;
    check(random.noise<uint8_t>(layer.x), weight, bias.values);
    check(random.noise<uint16_t>(layer.x), weight, bias.values);
  }
};

TEST_P(ConvTest, MatchesReferenceOnRandomRequests) {
  for (int seed = 0; seed < 150; ++seed) check_random_case(seed, "");
  for_each_variant("pack_weights", [&] { check_random_case(102, ""); });
}

TEST_P(ConvTest, EveryVariantMatchesReference) {
  int seed = 0;
  for_each_variant("conv", [&](const std::string& form) {
    for (int i = 0; i < 12; ++i) check_random_case(seed++, form);
  });
}

TEST_P(ConvTest, MatchesReferenceAtEverySmallSize) {
  Random random(1);
  options.padding_before[0] = options.padding_before[1] = 1;
  options.padding_after[0] = options.padding_after[1] = 1;
  for (const auto& [height, width] : tail_sizes()) {
    check(random.normal({1, 2, height, width}), random.normal({1 + height % 6, 2, 3, 3}));
  }
  check(random.normal({1, 1, 70, 1100}), random.normal({5, 1, 3, 3}));  // Several tasks each way.
}

TEST_P(ConvTest, ReadsIntegersAsTheirValues) {
  Random random(2);
  check(random.noise<uint8_t>({2, 3, 9, 20}), random.normal({4, 3, 2, 2}));
  check(random.noise<uint16_t>({2, 3, 9, 20}), random.normal({4, 3, 2, 2}));
}

TEST_P(ConvTest, StridesOverThePadding) {
  for (int axis = 0; axis < 2; ++axis) {
    options.stride[axis] = 2;
    options.padding_before[axis] = options.padding_after[axis] = 1;
  }
  EXPECT_TRUE(
      matches(convolve(upload(Floats({1, 3, 3}, {1, 2, 3, 4, 5, 6, 7, 8, 9})), {{1, 1, 1, 1}, {1}}),
              Floats({1, 3, 3}, {0, 0, 0, 0, 5, 0, 0, 0, 0})));
}

TEST_P(ConvTest, SamePaddingPutsTheOddElementAfter) {
  options.padding = FOVEAL_PADDING_SAME;
  const Tensor x = upload(Floats({1, 5}, {1, 2, 3, 4, 5}));
  EXPECT_THAT(convolve(x, {{1, 1, 2}, {1, 10}}).values, ElementsAre(21, 32, 43, 54, 5));
  options.stride[0] = 2;
  EXPECT_THAT(convolve(x, {{1, 1, 3}, {1, 10, 100}}).values, ElementsAre(210, 432, 54));
}

TEST_P(ConvTest, AnActivationKeepsNan) {
  options.activation = FOVEAL_ACTIVATION_RELU6;
  EXPECT_TRUE(
      matches(convolve(upload(Floats({1, 4}, {NAN, -INFINITY, INFINITY, 2})), {{1, 1, 1}, {1}}),
              Floats({1, 4}, {NAN, 0, 6, 2})));
}

TEST_P(ConvTest, TapsThatLieFarApartTakeLittleScratch) {
  const auto check_scratch = [&](const Floats& x, const Floats& weight) {
    check(x, weight);
    const Tensor input = upload(x);
    const Tensor filters = upload(weight);
    foveal_spec spec{};
    ASSERT_OK(foveal_conv_query(input, filters, &options, &spec));
    const Tensor output = poisoned(spec);
    const size_t peak = peak_scratch([&](foveal_context* counted) {
      EXPECT_OK(foveal_conv(counted, input, filters, nullptr, output, &options));
    });
    EXPECT_LT(peak, size_t{1} << 20);
  };
  Random random(1);
  options.padding_mode = FOVEAL_PAD_REPLICATE;
  options.stride[0] = options.stride[1] = 1 << 20;
  options.padding_after[0] = 1 << 22;
  options.padding_after[1] = (1 << 30) - 4;
  check_scratch(random.normal({1, 2, 3, 4}), random.normal({3, 2, 2, 2}));
  check(random.noise<uint8_t>({1, 1, 3, 4}), random.normal({1, 1, 2, 2}));
  options.groups = 8;
  check_scratch(random.normal({1, 8, 3, 4}), random.normal({8, 1, 2, 2}));

  options = defaults(foveal_conv_options_init);
  options.dilation[0] = options.dilation[1] = 100000;
  options.padding_before[0] = options.padding_before[1] = 100000;
  options.padding_after[0] = options.padding_after[1] = 100000;
  check_scratch(random.normal({2, 3, 9, 70}), random.normal({5, 3, 3, 3}));
  check(random.noise<int32_t>({2, 3, 9, 70}), random.normal({5, 3, 3, 3}));
}

TEST_P(ConvTest, AnEmptyBatchSucceeds) {
  EXPECT_THAT(convolve(upload(Floats({0, 1, 4})), {{2, 1, 1}, {1, 1}}).shape, ElementsAre(0, 2, 4));
}

TEST_P(ConvTest, FollowsStrides) {
  const Floats x = Random(3).normal({2, 3, 8, 9});
  const Floats weight = Random(4).normal({5, 3, 3, 2});
  const Floats expected = convolve(upload(x), weight);
  const Tensor view = upload(x.permuted({3, 2, 1, 0})).permuted({3, 2, 1, 0});
  const Tensor weight_view = upload(weight.permuted({3, 2, 1, 0})).permuted({3, 2, 1, 0});
  const Tensor output = poisoned<float>(expected.shape);
  ASSERT_OK(foveal_conv(context(), view, weight_view, nullptr, output, nullptr));
  EXPECT_TRUE(matches(output.read<float>(), expected));
}

// A 1x1 kernel puts all pixels in one row, whose stride is that of the last axis longer than 1.
TEST_P(ConvTest, APointwiseKernelTakesEveryThinCrop) {
  constexpr int64_t kSide = 4;
  const Floats memory = Random(5).normal({kSide * kSide * kSide * kSide * kSide});
  const Tensor uploaded = upload(memory);
  for (const int32_t layout : {FOVEAL_CHANNELS_FIRST, FOVEAL_CHANNELS_LAST}) {
    options.layout = layout;
    const size_t channel = layout == FOVEAL_CHANNELS_LAST ? 4 : 1;
    for (int thin_axes = 0; thin_axes < 32; ++thin_axes) {
      Shape shape;
      for (int axis = 0; axis < 5; ++axis) shape.push_back((thin_axes >> axis) % 2 ? 1 : kSide);
      for (const Shape& strides : {Shape{256, 64, 16, 4, 1}, Shape{256, 64, 0, 0, 1}}) {
        const Tensor crop = uploaded.view(shape, strides);
        Floats x(shape);
        for (int64_t i = 0; i < size_of(shape); ++i) {
          int64_t offset = 0;
          for (int64_t axis = 4, rest = i; axis >= 0; rest /= shape[axis--]) {
            offset += rest % shape[axis] * strides[axis];
          }
          x.values[i] = memory.values[offset];
        }
        const Array<double> channels_first = x.permuted(moving(5, channel, 1)).as<double>();
        for (const int64_t outputs : {1, 5}) {
          SCOPED_TRACE(testing::PrintToString(std::tuple(layout, shape, strides, outputs)));
          const Floats weight = Random(6).normal({outputs, shape[channel], 1, 1, 1});
          const Floats actual = convolve(crop, weight).permuted(moving(5, channel, 1));
          const Array<double> expected = reference::conv(channels_first, weight, {}, options);
          EXPECT_LT(relative_error(actual, expected), 1e-5);
        }
      }
    }
  }
}

TEST_P(ConvTest, APlanKeepsItsOwnWeightsAndServesAnyShape) {
  options.groups = 2;
  const Floats weight = Random(5).normal({6, 2, 3, 3});
  const Floats bias = Random(6).normal({6});
  foveal_conv_plan* plan = nullptr;
  {
    const Tensor filters = upload(weight);
    const Tensor biases = upload(bias);
    ASSERT_OK(foveal_conv_plan_create(context(), filters, biases, &options, &plan));
    filters.write(Floats(weight.shape));
    biases.write(Floats(bias.shape));
  }
  for (const Shape& shape : {Shape{2, 4, 9, 40}, Shape{4, 5, 3}}) {
    const Tensor x = upload(Random(7).normal(shape));
    foveal_spec spec{};
    ASSERT_OK(foveal_conv_plan_query(plan, x, &spec));
    const Tensor output = poisoned(spec);
    ASSERT_OK(foveal_conv_plan_run(context(), plan, x, output));
    EXPECT_TRUE(matches(output.read<float>(), convolve(x, weight, bias.values)));
    EXPECT_REFUSED(foveal_conv_plan_run(context(), plan, output, x), FOVEAL_INVALID_ARGUMENT,
                   "x has 6 channels");
  }
  EXPECT_OK(foveal_conv_plan_destroy(plan));
}

TEST_P(ConvTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor x = upload(Floats({1, 2, 4, 4}));
  const Tensor weight = upload(Floats({3, 2, 3, 3}));
  const Tensor output = poisoned<float>({1, 3, 2, 2});
  const auto with = [&](const std::function<void(foveal_conv_options&)>& change) {
    foveal_conv_options changed = options;
    change(changed);
    return foveal_conv(context(), x, weight, nullptr, output, &changed);
  };
  const auto with_weight = [&](const Shape& shape) {
    return foveal_conv(context(), x, poisoned<float>(shape), nullptr, output, nullptr);
  };
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(with([](auto& o) { o.padding_after[0] = -1; }), invalid, "padding is -1");
  EXPECT_REFUSED(with([](auto& o) { o.padding_mode = FOVEAL_PAD_REFLECT, o.padding_after[0] = 4; }),
                 invalid, "reflection");
  EXPECT_REFUSED(with([](auto& o) { o.dilation[0] = 2; }), invalid, "the kernel reaches over 5");
  EXPECT_REFUSED(with([](auto& o) { o.padding_after[0] = INT32_MAX; }), invalid,
                 "x with its padding");
  EXPECT_REFUSED(with([](auto& o) { o.padding_after[0] = o.padding_after[1] = 40000; }), invalid,
                 "the output");
  EXPECT_REFUSED(with([](auto& o) { o.dilation[1] = INT32_MAX; }), invalid,
                 "the kernel reaches over");
  EXPECT_REFUSED(with_weight({3, 4, 3, 3}), invalid, "x has 2 channels");
  EXPECT_REFUSED(with_weight({3, 2, 2, 2}), invalid, "output has shape [1, 3, 2, 2]");
  EXPECT_REFUSED(foveal_conv(context(), x, weight, poisoned<float>({2}), output, nullptr), invalid,
                 "bias has shape [2]");
  EXPECT_TRUE(output.is_untouched());
}

ON_EVERY_BACKEND(ConvTest);

}  // namespace
