// spot's fixed and Otsu thresholds.
#include "tests/ops/spot/fixture.h"
#include "tests/ops/threshold/otsu_reference.h"

namespace {

using testing::ElementsAre;

class ThresholdTest : public SpotFixture {
 protected:
  ThresholdTest() {
    options.sigma = 0;
    options.min_area = 1;
  }

  // Two classes of values, the upper one in every third pixel.
  template <typename Element>
  static Array<Element> two_classes(const Shape& shape) {
    Array<Element> images = Random(shape[3]).noise<Element>(shape);
    for (size_t i = 0; i < images.values.size(); ++i) images.values[i] /= i % 3 == 0 ? 1 : 5;
    return images;
  }

  // Without the score among the outputs the image itself may serve as one, so both are tried.
  template <typename Element>
  std::vector<double> otsu(const Array<Element>& images) {
    options.threshold_mode = FOVEAL_THRESHOLD_OTSU;
    options.top_k = 0;
    const Tensor tensor = upload(images, 1);
    const Tensor threshold = poisoned_outputs(tensor).threshold;
    foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
    outputs.threshold = threshold;
    EXPECT_OK(foveal_spot(context(), tensor, &outputs, &options));
    EXPECT_TRUE(matches(spot(tensor).threshold.read_values(), threshold.read_values()));
    return threshold.read_values().values;
  }

  template <typename Element>
  void check_otsu(const Array<Element>& images) {
    SCOPED_TRACE(testing::PrintToString(images.shape));
    const std::vector<double> found = otsu(images);
    for (int64_t n = 0; n < images.shape[0]; ++n) {
      const std::vector<double> values = images.at(n).template as<double>().values;
      if constexpr (std::is_integral_v<Element>) {
        EXPECT_EQ(found[n], reference::otsu_of_integers(values));
      } else if constexpr (std::is_same_v<Element, float>) {
        EXPECT_TRUE(matches(Array<double>({}, {found[n]}),
                            Floats({}, {static_cast<float>(reference::otsu(values))})));
      } else {
        EXPECT_THAT(found[n], testing::NanSensitiveDoubleEq(reference::otsu(values)));
      }
    }
  }
};

TEST_P(ThresholdTest, EveryOtsuVariantMatchesReference) {
  for_each_variant("otsu", [&] {
    for (const Shape& shape : {Shape{1, 1, 1, 2}, Shape{3, 1, 17, 61}, Shape{2, 1, 301, 467}}) {
      check_otsu(two_classes<uint8_t>(shape));
      check_otsu(two_classes<uint16_t>(shape));
      Array<int32_t> of_24_bits = two_classes<int32_t>(shape);
      for (int32_t& value : of_24_bits.values) value /= 256;
      check_otsu(of_24_bits);
      check_otsu(two_classes<float>(shape));
      check_otsu(two_classes<double>(shape));
    }
  });
}

TEST_P(ThresholdTest, OtsuOfIntegersIsTheLastValueOfTheLowerClass) {
  const Array<uint16_t> image({1, 5}, {0, 200, 200, 65535, 65535});
  EXPECT_THAT(otsu(image), ElementsAre(200));
  EXPECT_THAT(otsu(image.as<int64_t>()), ElementsAre(200));
  EXPECT_THAT(otsu(Array<int8_t>({1, 4}, {-128, -120, 127, 100})), ElementsAre(-120));
  EXPECT_THAT(otsu(Array<int16_t>({1, 4}, {-32768, -32767, 32767, 9000})), ElementsAre(-32767));
  EXPECT_THAT(otsu(Array<int32_t>({1, 4}, {INT32_MIN, 1 - INT32_MAX, INT32_MAX, 1 << 30})),
              ElementsAre(1 - INT32_MAX));
  EXPECT_THAT(otsu(Array<uint64_t>({1, 4}, {3, 0, UINT64_MAX, 1})), ElementsAre(3));
  EXPECT_THAT(otsu(Array<uint8_t>({1, 2}, {7, 7})), ElementsAre(7));
  EXPECT_THAT(otsu(Array<uint16_t>({1, 2}, {700, 700})), ElementsAre(700));
  EXPECT_THAT(otsu(Array<int32_t>({1, 2}, {-7, -7})), ElementsAre(-7));
  options.dark = 1;
  EXPECT_THAT(otsu(image), ElementsAre(-65535));
}

TEST_P(ThresholdTest, OtsuOfIntegersTakesManyImagesAndLargeOnes) {
  check_otsu(two_classes<uint16_t>({35, 1, 3, 4}));
  check_otsu(two_classes<int16_t>({35, 1, 3, 4}));
  check_otsu(two_classes<uint16_t>({1, 1, 901, 907}));
  Array<uint32_t> of_20_bits = two_classes<uint32_t>({1, 1, 901, 907});
  for (uint32_t& value : of_20_bits.values) value >>= 12;
  check_otsu(of_20_bits);
  Array<int32_t> of_16_bits = two_classes<uint16_t>({2, 1, 301, 467}).as<int32_t>();
  for (const int32_t last : {0, 65535, 65536, -1}) {
    of_16_bits.values.back() = last;
    check_otsu(of_16_bits);
  }
  check_otsu(two_classes<int32_t>({3, 1, 50, 60}));
  check_otsu(two_classes<int64_t>({3, 1, 50, 60}));
}

TEST_P(ThresholdTest, OtsuTakesOnlyFiniteValuesOfAnyRange) {
  check_otsu(Floats({6, 1, 1, 4}, {NAN,    NAN,    NAN,       INFINITY,  //
                                   7,      7,      7,         7,         //
                                   1,      NAN,    -INFINITY, 9,         //
                                   -3e38F, 3e38F,  0,         1e38F,     //
                                   -96,    -93,    -3,        0,         //
                                   1e-30F, 3e-30F, 4e-30F,    9e-30F}));
  check_otsu(Array<double>({5, 1, 1, 4}, {NAN,      NAN,     NAN,       INFINITY,  //
                                          1,        NAN,     -INFINITY, 9,         //
                                          -1.7e308, 1.7e308, -1e308,    1.6e308,   //
                                          1e9,      1e9 + 1, 1e9 + 9,   1e9 + 10,  //
                                          1e-300,   3e-300,  4e-300,    9e-300}));
}

TEST_P(ThresholdTest, AFixedThresholdIsOneNumberOrOnePerImage) {
  const Tensor images = upload(Floats({2, 1, 1, 5}, {1, 0, 2, 0, 0.1F, 1, 0, 2, 0, 3}));
  options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
  options.threshold = 0.1;
  const Outputs shared = spot(images);
  EXPECT_THAT(shared.threshold.read<float>().values, ElementsAre(0.1F, 0.1F));
  EXPECT_THAT(shared.count.read<int32_t>().values, ElementsAre(2, 3));

  const Tensor each = upload(Floats({3}, {1, 99, 2})).view({2}, {2});
  options.thresholds = each;
  const Outputs own = spot(images);
  EXPECT_THAT(own.threshold.read<float>().values, ElementsAre(1, 2));
  EXPECT_THAT(own.labels.read<int32_t>().values, ElementsAre(0, 0, 1, 0, 0, 0, 0, 0, 0, 1));
  EXPECT_THAT(spot(upload(Floats({2, 1, 0, 5}))).threshold.read<float>().values, ElementsAre(1, 2));
  EXPECT_REFUSED(run(context(), images.view({1, 1, 1, 5}, {5, 5, 5, 1}), own),
                 FOVEAL_INVALID_ARGUMENT, "thresholds has shape [2], but must have shape [1]");
}

TEST_P(ThresholdTest, NoScoreIsMadeWhereNoneIsNeeded) {
  const Tensor images = upload(two_classes<uint16_t>({2, 1, 40, 50}));
  const auto kernels_for = [&](const Outputs& all, bool with_labels) {
    foveal_spot_outputs outputs = defaults(foveal_spot_outputs_init);
    outputs.threshold = all.threshold;
    if (with_labels) outputs.labels = all.labels;
    return kernels_run_by([&] { EXPECT_OK(foveal_spot(context(), images, &outputs, &options)); });
  };
  options.q = 0.95;
  const Outputs direct = poisoned_outputs(images);
  EXPECT_THAT(kernels_for(direct, true), ElementsAre("quantile", "label"));
  EXPECT_TRUE(matches(direct.labels.read<int32_t>(), spot(images).labels.read<int32_t>()));
  options.sigma = 2;
  options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
  EXPECT_THAT(kernels_for(direct, true), ElementsAre("score", "label"));
  EXPECT_THAT(kernels_for(direct, false), ElementsAre());
}

ON_EVERY_BACKEND(ThresholdTest);

}  // namespace
