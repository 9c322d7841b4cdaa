#include "tests/reference/conv.h"

#include "tests/support/backend.h"
#include "tests/support/conv_case.h"

namespace {

using Floats = Array<float>;
using testing::ElementsAre;

double relative_error(const Floats& actual, const Array<double>& expected) {
  double error = 0;
  double norm = 0;
  for (size_t i = 0; i < expected.values.size(); ++i) {
    if (std::isnan(actual.values.at(i)) && std::isnan(expected.values[i])) continue;
    error += std::pow(actual.values.at(i) - expected.values[i], 2);
    norm += std::pow(expected.values[i], 2);
  }
  return error == 0 ? 0 : std::sqrt(error / norm);
}

// The permutation of `rank` axes that moves axis `from` to `to`.
std::vector<size_t> moving(size_t rank, size_t from, size_t to) {
  std::vector<size_t> order;
  for (size_t axis = 0; axis < rank; ++axis) {
    if (axis != from) order.push_back(axis);
  }
  order.insert(order.begin() + static_cast<int>(to), from);
  return order;
}

class ConvTest : public BackendTest {
 protected:
  foveal_conv_options options = defaults(foveal_conv_options_init);

  Floats convolve(const Tensor& x, const Floats& weight, const std::vector<float>& bias = {}) {
    const Tensor filters = upload(weight);
    const Tensor biases = upload(Floats({static_cast<int64_t>(bias.size())}, bias));
    foveal_spec spec{};
    EXPECT_OK(foveal_conv_query(x, filters, &options, &spec));
    const Tensor output = poisoned(spec);
    EXPECT_OK(foveal_conv(context(), x, filters, bias.empty() ? nullptr : biases.get(), output,
                          &options));
    return output.read<float>();
  }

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
    const ConvCase layer = random_conv_case(seed, form);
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
    check(x, weight, bias.values, layer.misalignment);
    if (form.find("filter") == std::string::npos) return;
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

TEST_P(ConvTest, GivesTheWorkedExamples) {
  EXPECT_THAT(convolve(upload(Floats({2, 1, 3}, {1, 2, 3, 4, 5, 6})), {{1, 1, 2}, {1, 10}}).values,
              ElementsAre(21, 32, 54, 65));
  EXPECT_THAT(convolve(upload(Floats({2, 1, 1, 1}, {1, 10})), {{2, 1, 1, 1}, {2, 3}}).values,
              ElementsAre(2, 3, 20, 30));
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

TEST_P(ConvTest, KeepsFullPrecisionAndNan) {
  Floats identity({64, 64, 1, 1});
  for (int c = 0; c < 64; ++c) identity(c, c, 0, 0) = 1;
  const Floats x({1, 64, 3, 3}, std::vector<float>(size_t{64} * 9, 1 + 0x1p-12F));
  EXPECT_TRUE(matches(convolve(upload(x), identity), x));
  options.activation = FOVEAL_ACTIVATION_RELU6;
  EXPECT_TRUE(
      matches(convolve(upload(Floats({1, 4}, {NAN, -INFINITY, INFINITY, 2})), {{1, 1, 1}, {1}}),
              Floats({1, 4}, {NAN, 0, 6, 2})));
}

TEST_P(ConvTest, ScratchDoesNotGrowWithTheImage) {
  const Tensor weight = upload(Random(1).normal({32, 8, 7, 7}));
  options.padding = FOVEAL_PADDING_SAME;
  for (options.layout = 0; options.layout < 2; ++options.layout) {
    const auto shape = [&](int64_t channels) {
      return options.layout == FOVEAL_CHANNELS_LAST ? Shape{512, 512, channels}
                                                    : Shape{channels, 512, 512};
    };
    const Tensor x = upload(Floats(shape(8)));
    const Tensor output = poisoned<float>(shape(32));
    const size_t peak = peak_scratch([&](foveal_context* counted) {
      EXPECT_OK(foveal_conv(counted, x, weight, nullptr, output, &options));
    });
    EXPECT_LT(peak, size_t{1} << 20);  // The whole column matrix would take 392 MiB.
  }
}

TEST_P(ConvTest, KeepsGroupsApart) {
  options.groups = 2;
  const std::vector<float> result =
      convolve(upload(Floats({2, 1, 1}, {1, 10})), {{16, 1, 1, 1}, std::vector<float>(16, 1)})
          .values;
  for (size_t i = 0; i < 16; ++i) EXPECT_EQ(result.at(i), i < 8 ? 1 : 10);
}

TEST_P(ConvTest, AnImageGivesTheSameInAnyBatchAndTheSameBitsAgain) {
  options.padding = FOVEAL_PADDING_SAME;
  const Floats weight = Random(1).normal({40, 70, 3, 3});
  const Floats image = Random(2).normal({1, 70, 20, 21});
  const Floats alone = convolve(upload(image), weight);
  for (const int64_t batch : {2, 4, 33}) {
    Floats x = Random(3).normal({batch, 70, 20, 21});
    std::copy_backward(image.values.begin(), image.values.end(), x.values.end());
    const Floats together = convolve(upload(x), weight);
    EXPECT_LT(relative_error(together.at(batch - 1), alone.as<double>()), 1e-6);
    EXPECT_TRUE(matches(convolve(upload(x), weight), together));
  }
}

TEST_P(ConvTest, SplitsLongBatches) {
  Floats x({65537, 1, 1, 1});
  std::iota(x.values.begin(), x.values.end(), 0.0F);
  check(x, {{1, 1, 1, 1}, {2}});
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
  EXPECT_REFUSED(with([](auto& o) { o.stride[1] = 0; }), invalid, "stride is 0");
  EXPECT_REFUSED(with([](auto& o) { o.groups = 0; }), invalid, "groups is 0");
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
  EXPECT_REFUSED(with_weight({3, 2, 3, 0}), invalid, "kernel of size 0");
  EXPECT_REFUSED(with_weight({3, 4, 3, 3}), invalid, "x has 2 channels");
  EXPECT_REFUSED(with_weight({3, 2, 2, 2}), invalid, "output has shape [1, 3, 2, 2]");
  EXPECT_REFUSED(foveal_conv(context(), x, weight, poisoned<float>({2}), output, nullptr), invalid,
                 "bias has shape [2]");
  EXPECT_TRUE(output.is_untouched());
}

ON_EVERY_BACKEND(ConvTest);

}  // namespace
