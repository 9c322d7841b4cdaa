#include "tests/ops/measure/reference.h"
#include "tests/support/limits.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::IsNan;

class MeasureTest : public LimitsTest {
 protected:
  foveal_measure_options options = defaults(foveal_measure_options_init);
  foveal_measure_outputs outputs = defaults(foveal_measure_outputs_init);

  // All columns of an image.
  std::map<int32_t, Exact> measure(const Exact& labels, const Exact& intensity, int64_t rows,
                                   foveal_dtype dtype = kFloat32) {
    const Tensor image = upload(labels.as<int32_t>()),
                 light(context(), device(), dtype, labels.shape);
    light.write_exact(intensity);
    options.max_label = rows;
    options.intensity = light;
    std::map<int32_t, Tensor> tensors;
    for (const auto& [constant, field] : reference::kColumns) {
      EXPECT_OK(foveal_measure_query(image, &options, constant, &spec));
      outputs.*field = tensors.emplace(constant, poisoned(spec)).first->second;
    }
    EXPECT_OK(foveal_measure(context(), image, &outputs, &options));
    std::map<int32_t, Exact> columns;
    for (const auto& [constant, tensor] : tensors) columns[constant] = tensor.read_exact();
    return columns;
  }

  void check(const Exact& labels, const Exact& intensity, int64_t rows, foveal_dtype dtype) {
    const auto objects = reference::measure(labels, intensity, rows, {1, 1});
    for (const auto& [constant, column] : measure(labels, intensity, rows, dtype))
      EXPECT_TRUE(reference::column_matches(column, constant, objects));
  }

  Request request(const Shape& shape, int64_t rows) const {
    return [=](foveal_context* on) {
      auto sized = options;
      sized.max_label = rows;
      const Phantom labels = phantom(shape, kInt32);
      return on == nullptr ? foveal_measure_query(labels, &sized, FOVEAL_OUTPUT_AREA, &spec)
                           : foveal_measure(on, labels, &outputs, &sized);
    };
  }
};

TEST_P(MeasureTest, OneLabelSomeAndOneForEachPixelMatchReferenceOverManyTiles) {
  const Shape shape{260, 300};
  const Exact wide = Random(2).noise<uint64_t>(shape).as<long double>();
  for (const int64_t count : {1, 3, 700, 260 * 60}) {
    Exact labels = Random(1).noise<uint16_t>(shape).as<long double>();
    for (long double& label : labels.values) label = static_cast<int64_t>(label) % count + 1;
    check(labels, wide, count, kUint64);
  }
}

TEST_P(MeasureTest, MomentsOfALongRowPass64BitsAndStayExact) {
  constexpr int64_t kLength = 5000000;
  const Tensor labels = upload(Array<uint8_t>({1, kLength}, std::vector<uint8_t>(kLength, 1))),
               major = poisoned<double>({1}), minor = poisoned<double>({1});
  options.max_label = 1;
  outputs.axis_major_length = major;
  outputs.axis_minor_length = minor;
  EXPECT_OK(foveal_measure(context(), labels, &outputs, &options));
  EXPECT_DOUBLE_EQ(major.read<double>().values[0],
                   4 * std::sqrt((1.0 * kLength * kLength - 1) / 12));
  EXPECT_EQ(minor.read<double>().values[0], 0);
}

TEST_P(MeasureTest, ARingAndADiagonalHaveTheirKnownShapes) {
  const Exact labels({3, 7}, {1, 1, 1, 0, 3, 0, 0, 1, 0, 1, 0, 0, 3, 0, 1, 1, 1, 0, 0, 0, 3});
  auto columns = measure(labels, labels, 3);
  EXPECT_THAT(columns[FOVEAL_OUTPUT_EULER_NUMBER].values, ElementsAre(0, 0, 1));
  EXPECT_THAT(columns[FOVEAL_OUTPUT_ECCENTRICITY].values, ElementsAre(0, 0, 1));
  EXPECT_THAT(columns[FOVEAL_OUTPUT_ORIENTATION].values, ElementsAre(-M_PI / 4, 0, M_PI / 4));
  EXPECT_EQ(columns[FOVEAL_OUTPUT_AXIS_MINOR_LENGTH].values[2], 0);
  EXPECT_THAT(columns[FOVEAL_OUTPUT_INTENSITY_STD].values, Each(0));
}

TEST_P(MeasureTest, AMissingPixelCountsInTheShapeAndNotInTheLight) {
  auto columns = measure({{1, 5}, {1, 1, 1, 1, 2}}, {{1, 5}, {1, NAN, INFINITY, 3, NAN}}, 2);
  EXPECT_THAT(columns[FOVEAL_OUTPUT_AREA].values, ElementsAre(4, 1));
  EXPECT_THAT(columns[FOVEAL_OUTPUT_INTENSITY_SUM].values, ElementsAre(4, 0));
  EXPECT_THAT(columns[FOVEAL_OUTPUT_INTENSITY_MEAN].values, ElementsAre(2, IsNan()));
  EXPECT_THAT(columns[FOVEAL_OUTPUT_INTENSITY_MAX].values, ElementsAre(3, IsNan()));
  EXPECT_THAT(columns[FOVEAL_OUTPUT_CENTROID_WEIGHTED].values,
              ElementsAre(0, 2.25, IsNan(), IsNan()));
}

TEST_P(MeasureTest, TheColumnsThatLabelHasTooHaveItsBits) {
  const Shape shape{120, 200};
  const Tensor mask = upload(Array<uint8_t>(shape, Random(1).mask({1, 120, 200}, 0.3, 3).values)),
               labels = poisoned<int32_t>(shape);
  for (const foveal_dtype dtype : {kUint8, kInt16, kInt32, kUint64, kFloat16, kFloat32, kFloat64}) {
    Exact values = Random(2).noise<uint16_t>(shape).as<long double>();
    for (long double& value : values.values)
      value =
          rounded_to(dtype, is_float(dtype) ? 1 + value / 7 : value / 65536 * highest_of(dtype));
    const Tensor light(context(), device(), dtype, shape),
        centroid = poisoned<double>({400, 2}), mean = poisoned<double>({400}),
        lowest(context(), device(), dtype, {400});
    light.write_exact(values);
    auto rules = defaults(foveal_label_options_init);
    rules.max_components = 400;
    rules.intensity = light;
    auto found = defaults(foveal_label_outputs_init);
    found.labels = labels;
    found.centroid = centroid;
    found.intensity_mean = mean;
    found.intensity_min = lowest;
    ASSERT_OK(foveal_label(context(), mask, &found, &rules));
    auto columns = measure(labels.read_exact(), values, 400, dtype);
    EXPECT_EQ(columns[FOVEAL_OUTPUT_CENTROID].values, centroid.read_exact().values);
    EXPECT_EQ(columns[FOVEAL_OUTPUT_INTENSITY_MIN].values, lowest.read_exact().values);
    // label's float64 sums go deeper, which can show in the last bit.
    EXPECT_TRUE(matches(columns[FOVEAL_OUTPUT_INTENSITY_MEAN], mean.read_exact(),
                        dtype == kFloat64 ? 0x1p-40 : 0));
  }
}

TEST_P(MeasureTest, ScratchFollowsTheRowsAndColumnsAndNotThePixels) {
  const Tensor labels = upload(Random(1).noise<uint8_t>({512, 512})),
               area = poisoned<int32_t>({100000});
  options.max_label = 100000;
  outputs.area = area;
  const auto run = [&](foveal_context* on) {
    ASSERT_OK(foveal_context_set_threads(on, 1));
    EXPECT_OK(foveal_measure(on, labels, &outputs, &options));
  };
  EXPECT_LT(peak_scratch(run), 57 * 100000);
}

TEST_P(MeasureTest, TakesAnEmptyImageAndListsTheColumnsWhenItRefusesOne) {
  const Tensor labels = upload(Array<int32_t>({2, 3, 4}));
  const auto refused = [&](int32_t column, const char* words) {
    EXPECT_REFUSED(foveal_measure_query(labels, &options, column, &spec), FOVEAL_INVALID_ARGUMENT,
                   words);
    EXPECT_THAT(foveal_last_error(), testing::HasSubstr("area, bbox, centroid, axis_major_length"));
  };
  refused(FOVEAL_OUTPUT_INTENSITY_SUM, "intensity_sum needs an intensity");
  refused(FOVEAL_OUTPUT_SCORE, "output is 6");
  refused(-1, "output is -1");
  options.spacing[0] = options.spacing[2] = 1;
  options.spacing[1] = 2;
  refused(FOVEAL_OUTPUT_PERIMETER_CROFTON, "needs square pixels");
  options.ndim = 3;
  refused(FOVEAL_OUTPUT_EULER_NUMBER, "is not for volumes");
  EXPECT_REFUSED(foveal_measure(context(), upload(Floats({2, 2})), &outputs, nullptr),
                 FOVEAL_INVALID_TYPE, "labels has type float32");
  const Tensor area = poisoned<int32_t>({4096});
  outputs.area = area;
  EXPECT_OK(foveal_measure(context(), poisoned<int32_t>({0, 3}), &outputs, nullptr));
  EXPECT_THAT(area.read<int32_t>().values, Each(0));
}

TEST_P(MeasureTest, EachLimitHolds) {
  expect_limit(request({2, kLongestSide - 1}, 1), request({2, kLongestSide}, 1), kTooManyElements);
  expect_limit(request({1, kLongestSide}, 1), request({1, kLongestSide + 1}, 1), kTooLongASide);
  expect_limit(request({1, 1}, kMostElements - 1023), request({1, 1}, kMostElements - 1022),
               "max_label");
}

ON_EVERY_BACKEND(MeasureTest);

}  // namespace
