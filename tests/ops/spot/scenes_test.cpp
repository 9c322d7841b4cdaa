// What spot makes of alpha, grey batches, volumes and missing pixels.
#include "tests/ops/spot/fixture.h"
#include "tests/ops/spot/reference.h"
#include "tests/ops/threshold/reference.h"

namespace {

using testing::Each;
using testing::ElementsAre;

class SpotScenesTest : public SpotFixture {
 protected:
  // Noise of deviation 1 around 50, with a box of 90 at each corner (z, y, x).
  static Floats boxes(const Shape& shape, const std::vector<Shape>& corners, int depth = 1) {
    Floats volume = Random(1).normal(shape);
    for (float& value : volume.values) value += 50;
    for (const Shape& at : corners) {
      for (int i = 0; i < depth * 64; ++i)
        volume(at[0] + i / 64, at[1] + i / 8 % 8, at[2] + i % 8) += 40;
    }
    return volume;
  }
};

TEST_P(SpotScenesTest, SettingQCutsAtTheQuantileEvenInAnOlderStruct) {
  const Tensor image = upload(boxes({1, 100, 200}, {}));
  EXPECT_THAT(spot(image).count.read<int32_t>().values, ElementsAre(0));
  options.threshold_mode = FOVEAL_THRESHOLD_QUANTILE;
  const Outputs expected = spot(image);
  EXPECT_GT(expected.count.read<int32_t>().values[0], 20);
  ASSERT_OK(foveal_spot_options_init(&options, offsetof(foveal_spot_options, snr)));
  options.q = 0.95;
  expect_same(spot(image), expected);
}

TEST_P(SpotScenesTest, AlphaHasNoWeightUnlessItIsGivenOne) {
  Floats image = Random(1).noise<float>({30, 40, 4});
  options.layout = FOVEAL_CHANNELS_LAST;
  const Tensor rgba = upload(image);
  const Floats colours = spot(rgba.view({30, 40, 3}, {160, 4, 1})).score.read<float>();
  EXPECT_TRUE(matches(spot(rgba).score.read<float>(), colours));
  EXPECT_THAT(spot(rgba).patches.read<float>().shape, ElementsAre(16, 64, 64, 4));

  const Floats alpha = spot(rgba.view({30, 40}, {160, 4}, 3)).score.read<float>();
  for (size_t i = 0; i < image.values.size(); i += 4) image.values[i] = NAN;
  const Tensor weights = upload(Floats({4}, {0, 0, 0, 1}));
  options.channel_weights = weights;
  EXPECT_TRUE(matches(spot(upload(image)).score.read<float>(), alpha, 1e-6));
}

TEST_P(SpotScenesTest, GreyImagesHaveABatchAndNoChannels) {
  const Tensor images = upload(boxes({3, 40, 50}, {{0, 5, 5}, {2, 5, 5}, {2, 25, 30}}));
  const Floats patches = spot(images.view({3, 1, 40, 50}, {2000, 0, 50, 1})).patches.read<float>();
  options.layout = FOVEAL_GREY;
  const Outputs found = spot(images);
  EXPECT_THAT(found.count.read<int32_t>().values, ElementsAre(1, 0, 2));
  EXPECT_TRUE(matches(found.patches.read<float>(), Floats({3, 16, 64, 64}, patches.values)));
  EXPECT_REFUSED(run(context(), images.view({3, 1, 40, 50}, {2000, 0, 50, 1}), found),
                 FOVEAL_INVALID_ARGUMENT, "grey images must have 2 axes");
}

TEST_P(SpotScenesTest, AVolumeMatchesReferenceAndHasNoPatches) {
  Floats volume = boxes({20, 40, 50}, {{1, 5, 5}, {13, 5, 5}, {6, 25, 30}}, 5);
  volume(3, 8, 8) = NAN;
  const Tensor volumes = upload(volume).view({2, 20, 40, 50}, {0, 2000, 50, 1});
  options.sigmas[0] = 0.5;
  options.background_size[0] = 10;
  options.background_size[1] = 20;
  options.top_k = 4;
  for (const int connectivity : {6, 18, 26}) {
    options.connectivity = connectivity;
    const Outputs found = spot(volumes);
    const Array<double> score = found.score.read_values().at(1);
    EXPECT_TRUE(matches(score, reference::Scored(volume.as<double>(), options).like(score), 5e-4));
    const double threshold = found.threshold.read_values()(1);
    const reference::Threshold level(score, {FOVEAL_THRESHOLD_AUTO, kFloat32, false});
    EXPECT_NEAR(threshold, level.value, level.tolerance);
    const reference::Labelling expected = reference::label_above(score, threshold, options);
    EXPECT_THAT(found.count.read<int32_t>().values, ElementsAre(3, 3));
    EXPECT_TRUE(matches(found.labels.read<int32_t>().at(1), expected.labels));
    for (int k = 0; k < 3; ++k) {
      const reference::Component& one = expected.components[found.chosen.read<int32_t>()(1, k) - 1];
      EXPECT_THAT(found.chosen_bbox.read<int32_t>().at(1).at(k).values,
                  testing::ElementsAreArray(one.bbox));
    }
    EXPECT_THAT(found.centroid.read<double>().shape, ElementsAre(2, 4096, 3));
    EXPECT_THAT(found.gazes.read<float>().shape, ElementsAre(2, 0, 5));
  }
  EXPECT_THAT(spot(upload(Floats({0, 4, 4}))).count.read<int32_t>().values, ElementsAre(0));
}

TEST_P(SpotScenesTest, AMissingPixelReadsAsZeroInAPatch) {
  options.top_k = 1;
  const auto sweep = [&](const std::string& /*form*/) {
    for (const int channels : {1, 3}) {
      for (options.layout = 0; options.layout < 2; ++options.layout) {
        const auto order = options.layout == 0 ? moving(3, 0, 0) : moving(3, 0, 2);
        Floats image = boxes({channels, 60, 70}, {{0, 20, 20}});
        Floats zeroed = image;
        for (size_t i = 0; i < image.values.size(); i += 37) {
          image.values[i] = i % 2 == 0 ? NAN : INFINITY;
          zeroed.values[i] = 0;
        }
        const Outputs found = spot(upload(image.permuted(order)));
        ASSERT_THAT(found.count.read<int32_t>().values, ElementsAre(1));
        const Floats gazes = found.gazes.read<float>();
        const auto levels = reference::pyramid(zeroed.at(0).as<double>(), 6);
        const Floats patch = found.patches.read<float>().at(0).permuted(inverse_of(order)).at(0);
        EXPECT_LT(
            reference::patch_error(patch, reference::Sampler(levels, &gazes(0, 0), 64, 64).patch()),
            1e-3);
      }
    }
  };
  for (const char* kernel : {"pyramid", "foveate"}) for_each_variant(kernel, sweep, true);
}

TEST_P(SpotScenesTest, AFilterReadsAMissingPixelAsItsNeighbours) {
  Floats image({40, 40}, std::vector<float>(1600, 3));
  for (int y = 0; y < 40; ++y) {
    image(y, 7) = NAN;
    std::fill_n(&image(y, 30), 10, INFINITY);
  }
  const Tensor sum = upload(Floats({1, 1, 5, 5}, std::vector<float>(25, 1)));
  options.weight = sum;
  const Floats score = spot(upload(image)).score.read<float>();
  for (int i = 0; i < 1600; ++i)
    ASSERT_THAT(score.values[i], testing::NanSensitiveFloatEq(i % 40 < 30 ? 75 : NAN)) << i;
}

TEST_P(SpotScenesTest, AnInfinityIsNoObjectEvenWithoutABlur) {
  Floats image(Shape{20, 20});
  std::fill_n(&image(5, 0), 100, INFINITY);
  options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
  for (const double sigma : {0.0, 1.5}) {
    options.sigma = sigma;
    EXPECT_THAT(spot(upload(image)).labels.read<int32_t>().values, Each(0));
  }
}

ON_EVERY_BACKEND(SpotScenesTest);

}  // namespace
