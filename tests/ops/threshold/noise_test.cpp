// The thresholds that keep clear of the noise. Otsu's own tests are spot's.
#include "tests/ops/threshold/reference.h"
#include "tests/support/limits.h"

namespace {

class NoiseTest : public BackendTest {
 protected:
  foveal_threshold_options options = defaults(foveal_threshold_options_init);

  double threshold(const Array<double>& image, foveal_dtype dtype = kFloat32) const {
    const Tensor given(context(), device(), dtype, image.shape, 1);
    const Tensor result(context(), device(), real_type(dtype), Shape(image.shape.size() - 2, 1));
    given.write_values(image);
    EXPECT_OK(foveal_threshold(context(), given, result, &options));
    return result.read_values().values.at(0);
  }

  // Around 100, with a deviation of 10.
  static Array<double> sky(const Shape& shape) {
    Array<double> image = Random(1).normal(shape).as<double>();
    for (double& value : image.values) value = static_cast<float>(100 + 10 * value);
    return image;
  }
};

TEST_P(NoiseTest, EveryVariantMatchesReference) {
  Array<double> image = sky({1, 200, 300});
  for (double& value : image.values) value = std::round(value);
  for (const char* kernel : {"sample", "noise_cut"}) {
    for_each_variant(kernel, [&] {
      for (const foveal_dtype dtype : {kUint8, kUint16, kFloat32, kFloat64}) {
        for (const int method : {FOVEAL_THRESHOLD_AUTO, FOVEAL_THRESHOLD_NOISE}) {
          options.method = method;
          const reference::Threshold expected(image, {method, real_type(dtype), !is_float(dtype)});
          EXPECT_NEAR(threshold(image, dtype), expected.value, expected.tolerance);
        }
      }
    });
  }
}

TEST_P(NoiseTest, ASampleFindsTheDeviationDespiteSlopesObjectsAndGaps) {
  options.method = FOVEAL_THRESHOLD_NOISE;
  Array<double> image = sky({1000, 1100});
  for (size_t i = 0; i < image.values.size(); ++i) {
    if (i % 1100 < 11) image.values[i] += 5000;
    if (i % 97 == 0) image.values[i] = i % 2 == 0 ? NAN : INFINITY;
    image.values[i] += 0.01 * static_cast<double>(i % 1100);
  }
  const double four = threshold(image);
  options.snr = 0;
  EXPECT_NEAR(threshold(image), 105.5, 0.4);
  EXPECT_NEAR((four - threshold(image)) / 4, 10, 0.4);
}

TEST_P(NoiseTest, ASampleDoesNotFollowAPatternOfItsOwnPeriod) {
  options.method = FOVEAL_THRESHOLD_NOISE;
  for (const int phase : {0, 8, 15}) {
    Array<double> image({1024, 1024});
    for (size_t i = phase; i < image.values.size(); i += 16) image.values[i] = 50;
    EXPECT_EQ(threshold(image, kUint8), 0);
  }
}

TEST_P(NoiseTest, AutoIsOtsusUnlessThatCutsTheNoise) {
  Array<double> image = sky({1, 300, 400});
  EXPECT_GT(threshold(image), 150);
  for (int y = 100; y < 200; ++y) {
    for (int x = 100; x < 300; ++x) image(0, y, x) += 400 * (x - 100) / 200.0;
  }
  const double chosen = threshold(image);
  options.method = FOVEAL_THRESHOLD_OTSU;
  EXPECT_EQ(chosen, threshold(image));
}

TEST_P(NoiseTest, AFlatImageGivesItsValueAndOneWithoutDataNan) {
  for (options.method = FOVEAL_THRESHOLD_OTSU; options.method <= FOVEAL_THRESHOLD_NOISE;
       ++options.method) {
    EXPECT_EQ(threshold({{20, 20}, std::vector<double>(400, -0.7)}), -0.7F);
    EXPECT_EQ(threshold({{1, 1}, {7}}, kUint8), 7);
    EXPECT_THAT(threshold({{1, 2}, {NAN, INFINITY}}), testing::IsNan());
    EXPECT_THAT(threshold(Array<double>(Shape{0, 3}), kFloat64), testing::IsNan());
  }
}

TEST_P(NoiseTest, RefusesBadRequests) {
  const Tensor image = upload(Floats(Shape{3, 4})), result = poisoned<float>({});
  const auto with = [&](auto field, auto value) {
    foveal_threshold_options changed = options;
    changed.*field = value;
    return foveal_threshold(context(), image, result, &changed);
  };
  using Options = foveal_threshold_options;
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(with(&Options::method, FOVEAL_THRESHOLD_FIXED), invalid, "method is fixed");
  EXPECT_REFUSED(with(&Options::snr, -1), invalid, "snr is -1");
  EXPECT_REFUSED(with(&Options::ndim, 3), invalid, "must have at least 3 axes");
  EXPECT_TRUE(result.is_untouched());
}

ON_EVERY_BACKEND(NoiseTest);

class ThresholdLimitsTest : public LimitsTest {
 protected:
  Request threshold(const Shape& shape) const {
    return [=](foveal_context* on) {
      return on == nullptr ? foveal_threshold_query(phantom(shape), nullptr, &spec)
                           : foveal_threshold(on, phantom(shape), phantom({}), nullptr);
    };
  }
};

TEST_P(ThresholdLimitsTest, EachHolds) {
  expect_limit(threshold({2, kLongestSide - 1}), threshold({2, kLongestSide}), kTooManyElements);
  expect_limit(threshold({1, kLongestSide}), threshold({1, kLongestSide + 1}), kTooLongASide);
}

ON_EVERY_BACKEND(ThresholdLimitsTest);

}  // namespace
