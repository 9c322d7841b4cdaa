// Values that rounding or a narrower type would spoil.
#include <cfloat>

#include "tests/ops/spot/fixture.h"

namespace {

using testing::Each;
using testing::ElementsAre;

class SpotValuesTest : public SpotFixture {
 protected:
  // `images` is (n, c, y, x).
  Tensor typed(foveal_dtype dtype, Exact images) const {
    if (options.layout == FOVEAL_CHANNELS_LAST) images = images.permuted({0, 2, 3, 1});
    const Tensor tensor(context(), device(), dtype, images.shape);
    tensor.write_exact(images);
    return tensor;
  }

  Exact score_of(const Tensor& images) const {
    foveal_spec spec{};
    EXPECT_OK(foveal_spot_query(images, &options, FOVEAL_OUTPUT_SCORE, &spec));
    const Tensor score = poisoned(spec);
    foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
    outputs.score = score;
    EXPECT_OK(foveal_spot(context(), images, &outputs, &options));
    return score.read_exact();
  }

  static std::vector<long double> levels_of(foveal_dtype dtype) {
    std::vector<long double> levels{10, 0.7, -3.3, 1e-3, 77, 255, 54321, 1e9 + 1};
    if (dtype == kFloat32) levels.insert(levels.end(), {FLT_MAX, -FLT_MAX, 3 * FLT_TRUE_MIN});
    if (dtype == kFloat64) levels.insert(levels.end(), {DBL_MAX, 1e-300, 3 * DBL_TRUE_MIN});
    if (!is_float(dtype)) levels.insert(levels.end(), {lowest_of(dtype), highest_of(dtype)});
    for (long double& level : levels) level = rounded_to(dtype, level);
    return levels;
  }

  // Each image is flat but for its last columns, which lie just beyond the reach of its first.
  void check_flat(foveal_dtype dtype, int channels) {
    SCOPED_TRACE(testing::Message() << int{dtype.code} << "/" << int{dtype.bits} << ", " << channels
                                    << " channels, sigma " << options.sigma);
    const std::vector<long double> levels = levels_of(dtype);
    const int flat = 3 + static_cast<int>(3 * std::max(options.sigma, options.background_sigma));
    const auto count = static_cast<int64_t>(levels.size());
    Exact images({count, channels, 2, flat + 2});
    for (int64_t i = 0; i < size_of(images.shape); ++i)
      images.values[i] = i % (flat + 2) < flat ? levels[i / (size_of(images.shape) / count)] : 1;
    const Exact score = score_of(typed(dtype, images));
    for (int64_t n = 0; n < count; ++n) {
      const long double level = rounded_to(real_type(dtype), levels[n]) * (1 - 2 * options.dark);
      if (std::isinf(level)) continue;
      for (const int x : {0, 1})
        ASSERT_EQ(score(n, x, x), options.background_sigma > 0 ? 0 : level);
    }
  }
};

TEST_P(SpotValuesTest, AFlatImageHasNothingAboveItsValue) {
  options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
  options.threshold = 10;
  for (const foveal_dtype dtype : {kUint8, kInt32, kFloat32, kFloat64}) {
    const Outputs outputs =
        spot(typed(dtype, {{1, 1, 40, 300}, std::vector<long double>(12000, 10)}));
    EXPECT_THAT(outputs.score.read_values().values, Each(10));
    EXPECT_THAT(outputs.count.read<int32_t>().values, ElementsAre(0));
  }
}

TEST_P(SpotValuesTest, AFlatRegionKeepsItsValue) {
  for (const foveal_dtype dtype : kEveryType) {
    for (const int channels : {1, 3, 7}) {
      for (const double sigma : {0.0, 1.0, 1.5, 7.3}) {
        options.sigma = sigma;
        for (int turn = 0; turn < 4; ++turn) {
          options.layout = turn % 2;
          options.dark = turn == 1 ? 1 : 0;
          options.background_sigma = turn < 2 ? 0 : 4.4;
          check_flat(dtype, channels);
        }
      }
    }
  }
  options.background_sigma = 0;
  options.sigma = 8;
  for (const foveal_dtype dtype : {kUint16, kFloat32, kFloat64}) check_flat(dtype, 1);
  options.sigma = 0.5;
  for (const int channels : {41, 255, 1001}) check_flat(kUint16, channels);
}

TEST_P(SpotValuesTest, AFlatColourHasItsMeanAndNoBackground) {
  for (const foveal_dtype dtype : {kUint8, kFloat32, kFloat64}) {
    for (const int channels : {1, 3, 7}) {
      Exact images({36, channels, 1, 4});  // Image n has the mean n, all in its last channel.
      for (int n = 0; n < 36; ++n) {
        for (int x = 0; x < 4; ++x) images(n, channels - 1, 0, x) = n * channels;
      }
      options = defaults(foveal_spot_options_init);
      const Exact score = score_of(typed(dtype, images));
      for (int n = 0; n < 36; ++n) EXPECT_THAT(score.at(n).values, Each(n));
      Random random(channels);
      for (size_t i = 0; i < images.values.size(); i += 4)
        std::fill_n(&images.values[i], 4, random.between(0, 255));
      const Tensor weights = upload(Random(1).normal({channels}));
      options.channel_weights = weights;
      options.background_sigma = 5;
      EXPECT_THAT(score_of(typed(dtype, images)).values, Each(0));
    }
  }
}

TEST_P(SpotValuesTest, AFaintObjectOnAHighLevelIsFound) {
  Exact image({1, 1, 60, 70}, std::vector<long double>(4200, 1e9));
  for (int i = 0; i < 100; ++i) image(0, 0, 20 + i / 10, 30 + i % 10) += 10;
  const auto check = [&](const Tensor& images) {
    const Outputs outputs = spot(images);
    EXPECT_THAT(outputs.count.read<int32_t>().values, ElementsAre(1));
    EXPECT_NEAR(outputs.centroid.read<double>()(0, 0, 0), 24.5, 0.2);
    EXPECT_NEAR(outputs.centroid.read<double>()(0, 0, 1), 34.5, 0.2);
  };
  const Tensor each = upload(Array<int64_t>({1}, {1000000005}));
  const Tensor gain = upload(Array<double>({1, 1, 1, 1}, {1 + 1e-9}));
  for (const foveal_dtype dtype : {kFloat64, kInt32, kUint64}) {
    const Tensor images = typed(dtype, image);
    options = defaults(foveal_spot_options_init);
    check(images);
    options.threshold_mode = FOVEAL_THRESHOLD_OTSU;
    check(images);
    options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
    options.threshold = 1e9 + 5;
    check(images);
    options.thresholds = each;
    check(images);
    options.weight = gain;
    check(images);
    EXPECT_NEAR(score_of(images)(0, 0, 0), 1e9 + 1, 1e-6);
  }
}

TEST_P(SpotValuesTest, AWideImageWithoutPixelsHasAWideThreshold) {
  const Tensor images = upload(Array<double>({2, 1, 0, 5}));
  EXPECT_THAT(spot(images).threshold.read<double>().values, Each(testing::IsNan()));
  options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
  options.threshold = 0.1;
  EXPECT_THAT(spot(images).threshold.read<double>().values, ElementsAre(0.1, 0.1));
}

ON_EVERY_BACKEND(SpotValuesTest);

}  // namespace
