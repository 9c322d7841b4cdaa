// Equal terms round the same way, which must not add up.
#include "tests/ops/conv/cases.h"
#include "tests/ops/conv/fixture.h"
#include "tests/ops/conv/form.h"
#include "tests/ops/conv/reference.h"

namespace {

Exact filled(const Shape& shape, long double value) {
  return {shape, std::vector<long double>(size_of(shape), value)};
}

class ConvLongSumsTest : public ConvFixture {
 protected:
  void check_mean(const Shape& x, const Shape& weight, foveal_dtype dtype, double level = 255) {
    SCOPED_TRACE(testing::PrintToString(std::tuple(x, weight, level)));
    Exact taps = filled(weight, 1.0L * weight[0] / size_of(weight));
    // A CPU takes a flat kernel axis by axis, and so sums no long line of it.
    for (const bool is_flat : {true, false}) {
      if (!is_flat) taps.values[0] = 0, taps.values[1] *= 2;
      for (options.layout = 0; options.layout < 2; ++options.layout) {
        const Exact means = in_layout(filled(x, level), taps, dtype);
        const double bound = real_type(dtype) == kFloat64 ? 1e-13 : 1e-5;
        EXPECT_TRUE(matches(means, filled(means.shape, level), bound * level));
      }
    }
  }

  // One that the form can serve, with a few outputs of some thousand terms where it allows that.
  ConvLayer long_layer(const std::string& form) {
    const auto has = [&](const char* tag) { return form.find(tag) != std::string::npos; };
    ConvLayer layer = random_conv_for_form(6, form);
    for (int seed = 12; has("step") && layer.weight.size() != 4; seed += 6) {
      layer = random_conv_for_form(seed, form);
    }
    // A single channel counts as planar.
    if (!has("depthwise")) layer.weight[1] = std::max<int64_t>(layer.weight[1], 2);
    const int64_t times = 3000 * layer.weight[0] / size_of(layer.weight) + 1;
    if (!has("shallow") && !has("depthwise")) {
      layer.weight[1] *= times;
    } else if (!has("step") && !std::regex_search(form, std::regex("[0-9]x[0-9]"))) {
      layer.weight.back() *= times;
    }
    options = layer.options;
    options.activation = FOVEAL_ACTIVATION_NONE;
    options.padding_mode = FOVEAL_PAD_REPLICATE;
    layer.x = {1, layer.weight[1] * options.groups};
    for (size_t axis = 0; axis + 2 < layer.weight.size(); ++axis) {
      const int outputs = axis + 3 < layer.weight.size() ? 2 : has("taps") ? 1000 : 4;
      const int padded = (outputs - 1) * options.stride[axis] +
                         static_cast<int>(layer.weight[2 + axis] - 1) * options.dilation[axis] + 1;
      layer.x.push_back(std::min(padded, has("sparse") ? 3 : padded));
      options.padding_before[axis] = 0;
      options.padding_after[axis] = padded - static_cast<int>(layer.x.back());
    }
    return layer;
  }
};

TEST_P(ConvLongSumsTest, AMeanFilterKeepsAFlatImage) {
  for (const int64_t side : {22, 23, 31, 33, 101, 173, 1001}) {
    for (const foveal_dtype dtype : {kUint8, kFloat32, kFloat64}) {
      check_mean({1, 1, side + 1, side + 2}, {1, 1, side, side}, dtype);
    }
  }
}

TEST_P(ConvLongSumsTest, SoDoesEveryOtherKindOfLayer) {
  check_mean({1, 1, 3000002}, {1, 1, 3000000}, kFloat32);
  check_mean({1, 1, 50001, 2}, {1, 1, 50000, 1}, kFloat32);
  check_mean({1, 1, 42, 42, 42}, {1, 1, 41, 41, 41}, kFloat32);
  check_mean({1, 3, 102, 102}, {5, 3, 101, 101}, kUint8);
  check_mean({1, 200000, 2, 2}, {1, 200000, 1, 1}, kFloat32);
  check_mean({1, 30000, 2, 2}, {40, 30000, 1, 1}, kFloat32);
  check_mean({1, 512, 9, 9}, {512, 512, 3, 3}, kFloat32);  // Which tables have rows for.
  options.groups = 8;
  check_mean({1, 8, 102, 102}, {8, 1, 101, 101}, kFloat32);
}

TEST_P(ConvLongSumsTest, TheBoundHoldsOnEitherSideOfABlocksLength) {
  Random random(1);
  Exact levels({2000, 1, 1});
  for (long double& level : levels.values) level = static_cast<float>(random.uniform(1, 2));
  options.padding_mode = FOVEAL_PAD_REPLICATE;
  for (const int terms : {512, 513, 576, 700, 1152, 24576, 30000}) {
    options.padding_after[0] = terms - 1;
    const Exact means = in_layout(levels, filled({1, 1, terms}, 1.0L / terms), kFloat32);
    for (size_t i = 0; i < levels.values.size(); ++i) {
      ASSERT_LT(std::abs(means.values[i] / levels.values[i] - 1), 1e-5) << terms << " terms";
    }
  }
}

TEST_P(ConvLongSumsTest, EveryBlockedVariantTakesEachTermOnce) {
  for (const std::string& name : variants_of("conv")) {
    const size_t end = name.find("_blocked");
    if (end == std::string::npos || name.find("float16") != std::string::npos) continue;
    SCOPED_TRACE(name);
    const size_t start = name.rfind('.', end) + 1;
    const ConvLayer layer = long_layer(name.substr(start, end - start));
    const bool is_wide = name.find("float64") != std::string::npos;
    const foveal_dtype dtype = is_wide ? kFloat64 : kFloat32;
    // Sums of these are exact, and in float64 too large for float32.
    Random random(1);
    Exact x(layer.x), weight(layer.weight);
    for (long double& value : x.values) value = random.between(0, is_wide ? 1 << 30 : 15);
    for (long double& value : weight.values) value = random.between(1, 15);
    ASSERT_OK(foveal_context_prefer_variant(context(), name.c_str()));
    const auto sweep = [&] {
      const Exact expected = reference::conv(x, weight, {}, options);
      for (options.layout = 0; options.layout < 2; ++options.layout) {
        EXPECT_TRUE(matches(in_layout(x, weight, dtype), expected));
      }
      check_mean(layer.x, layer.weight, dtype);
    };
    EXPECT_THAT(variants_run_by(sweep), testing::Contains(name));
  }
}

TEST_P(ConvLongSumsTest, NoOtherVariantServesALongSum) {
  for (const std::string& name : variants_of("conv")) {
    ASSERT_OK(foveal_context_prefer_variant(context(), name.c_str()));
    for (const std::string& run :
         variants_run_by([&] { check_mean({1, 68, 3, 6}, {4, 68, 3, 3}, kFloat32); })) {
      if (run.rfind("conv.", 0) != 0) continue;
      EXPECT_THAT(run, testing::HasSubstr("_blocked"));
    }
  }
}

TEST_P(ConvLongSumsTest, InfinityAndNanPassThroughEveryBlock) {
  constexpr int64_t kTerms = 40000;
  for (const foveal_dtype dtype : {kFloat32, kFloat64}) {
    for (const int64_t at : {int64_t{0}, int64_t{1000}, int64_t{35000}, kTerms - 1}) {
      Exact x = filled({4, 1, kTerms}, 1);
      x(0, 0, at) = x(3, 0, at) = INFINITY;
      x(1, 0, at) = x(3, 0, 32000) = -INFINITY;
      x(2, 0, at) = NAN;
      EXPECT_TRUE(matches(in_layout(x, filled({1, 1, kTerms}, 1), dtype),
                          Exact({4, 1, 1}, {INFINITY, -INFINITY, NAN, NAN})));
    }
  }
}

// Broadcast weights make its 528 terms alike.
TEST_P(ConvLongSumsTest, TheSeededCaseWithEqualTermsMeetsTheBound) {
  const std::unique_ptr<Case> one = float32_conv_case({context(), device(), 24167});
  EXPECT_OK(one->run(context()));
  ASSERT_EQ(one->output_bytes().size(), sizeof(float) * 48 * 24) << "the seed draws another case";
  one->check();
}

ON_EVERY_BACKEND(ConvLongSumsTest);

}  // namespace
