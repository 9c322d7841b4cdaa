// The C++ wrapper passes each argument on, owns what it allocates, and throws.
#include <foveal/foveal.hpp>

#include "tests/support/backend.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using testing::FloatNear;
using testing::HasSubstr;

class WrapperTest : public BackendTest {
 protected:
  // Made on first use, since the fixture may skip the test.
  foveal::Context& wrapper() {
    if (!wrapper_) wrapper_ = std::make_unique<foveal::Context>(context_options());
    return *wrapper_;
  }
  template <typename Element>
  foveal::Tensor put(const std::vector<Element>& values, const foveal::Shape& shape) {
    return wrapper().upload(values.data(), shape);
  }
  template <typename Element>
  std::vector<Element> get(const foveal::Tensor& tensor) {
    return wrapper().download<Element>(tensor);
  }

 private:
  std::unique_ptr<foveal::Context> wrapper_;
};

auto throws(foveal_status status, const char* words) {
  return testing::Throws<foveal::Error>(
      testing::AllOf(testing::Property(&foveal::Error::status, status),
                     testing::Property(&foveal::Error::what, HasSubstr(words))));
}

TEST_P(WrapperTest, LabelFillsEveryColumn) {
  const foveal::Tensor image = put<uint8_t>({2, 4, 0, 9}, {1, 4});
  foveal::LabelOptions options;
  options.max_components = 2;
  options.intensity = image.get();
  const foveal::Components found = foveal::label(wrapper(), image, options);
  EXPECT_THAT(found.labels.shape(), ElementsAre(1, 4));
  EXPECT_THAT(get<int32_t>(found.labels), ElementsAre(1, 1, 0, 2));
  EXPECT_THAT(get<int32_t>(found.count), ElementsAre(2));
  EXPECT_THAT(get<int32_t>(found.area), ElementsAre(2, 1));
  EXPECT_THAT(get<int32_t>(found.bbox), ElementsAre(0, 0, 1, 2, 0, 3, 1, 4));
  EXPECT_THAT(get<double>(found.centroid), ElementsAre(0, 0.5, 0, 3));
  EXPECT_THAT(get<int32_t>(found.first), ElementsAre(0, 3));
  EXPECT_THAT(get<uint8_t>(found.intensity_min), ElementsAre(2, 9));
  EXPECT_THAT(get<uint8_t>(found.intensity_max), ElementsAre(4, 9));
  EXPECT_THAT(get<double>(found.intensity_mean), ElementsAre(3, 9));
}

TEST_P(WrapperTest, OutputsThatAreNotWantedStayAbsent) {
  const foveal::Tensor image = put<uint8_t>({1, 0, 1}, {1, 3});
  const auto label = [&](int32_t output) {
    return foveal::label(wrapper(), image, foveal::LabelOptions(), {output});
  };
  const foveal::Components found = label(FOVEAL_OUTPUT_COUNT);
  EXPECT_THAT(get<int32_t>(found.count), ElementsAre(2));
  EXPECT_FALSE(found.labels);
  EXPECT_THAT([&] { get<int32_t>(found.area); }, throws(FOVEAL_INVALID_ARGUMENT, "absent"));
  EXPECT_THAT([&] { label(FOVEAL_OUTPUT_PATCHES); }, throws(FOVEAL_INVALID_ARGUMENT, "output"));
}

// Two rows: one object, and then 5000.
std::vector<uint8_t> many_dots() {
  std::vector<uint8_t> pixels(20000);
  pixels[0] = 9;
  for (size_t x = 0; x < 10000; x += 2) pixels[10000 + x] = 7;
  return pixels;
}

TEST_P(WrapperTest, LabelGivesARowForEveryComponent) {
  const foveal::Tensor image = put(many_dots(), {2, 1, 10000});
  foveal::LabelOptions options;
  options.intensity = image.get();
  const foveal::Components found = foveal::label(wrapper(), image, options);
  EXPECT_THAT(get<int32_t>(found.count), ElementsAre(1, 5000));
  EXPECT_THAT(found.bbox.shape(), ElementsAre(2, 5000, 4));
  EXPECT_EQ(get<int32_t>(found.labels).at(19998), 5000);
  EXPECT_EQ(get<int32_t>(found.area).at(9999), 1);
  EXPECT_EQ(get<int32_t>(found.first).at(9999), 9998);
  EXPECT_EQ(get<double>(found.centroid).at(19999), 9998);
  EXPECT_EQ(get<uint8_t>(found.intensity_min).at(9999), 7);
  EXPECT_EQ(get<uint8_t>(found.intensity_max).at(9999), 7);
  EXPECT_EQ(get<double>(found.intensity_mean).at(9999), 7);

  const foveal::Components areas =
      foveal::label(wrapper(), image, defaults(foveal_label_options_init), {FOVEAL_OUTPUT_AREA});
  EXPECT_THAT(areas.area.shape(), ElementsAre(2, 5000));
  EXPECT_FALSE(areas.count);
  EXPECT_THAT(foveal::label(wrapper(), put<uint8_t>({1}, {1, 1})).area.shape(), ElementsAre(4096));
}

TEST_P(WrapperTest, SpotGivesARowForEveryComponent) {
  foveal::SpotOptions options;
  options.sigma = options.q = 0;
  options.min_area = 1;
  const foveal::Tensor images = put(many_dots(), {2, 1, 1, 10000});
  const foveal::Spots found = foveal::spot(wrapper(), images, options);
  EXPECT_THAT(found.bbox.shape(), ElementsAre(2, 5000, 4));
  EXPECT_EQ(get<int32_t>(found.area).at(9999), 1);
  EXPECT_EQ(get<double>(found.centroid).at(19999), 9998);
  EXPECT_EQ(get<int32_t>(found.chosen).at(0), 1);
  options.max_components = 4096;
  EXPECT_THAT(foveal::spot(wrapper(), images, options).area.shape(), ElementsAre(2, 4096));
}

TEST_P(WrapperTest, AStatedSizeHoldsEvenIfItIsTheDefault) {
  const foveal::Tensor image = put(many_dots(), {2, 1, 10000});
  const auto rows = [&](const auto& options) {
    return foveal::label(wrapper(), image, options).area.shape().back();
  };
  foveal::LabelOptions options;
  const foveal::LabelOptions unstated = options;
  options.max_components = 4096;
  foveal::LabelOptions copy = options;
  EXPECT_EQ(rows(unstated), 5000);
  EXPECT_EQ(rows(copy), 4096);
  copy.max_components /= 2;
  EXPECT_EQ(rows(options), 4096);
  const foveal_label_options& in_c = copy;
  EXPECT_EQ(rows(in_c), 2048);
  copy = unstated;
  EXPECT_EQ(in_c.max_components, 4096);
  EXPECT_EQ(rows(copy), 5000);
}

TEST_P(WrapperTest, CleanupsGiveMasks) {
  const foveal::Tensor image = put<uint8_t>({1, 0, 1, 1, 0, 0}, {1, 6});
  EXPECT_THAT(get<bool>(foveal::remove_small(wrapper(), image, 2)), ElementsAre(0, 0, 1, 1, 0, 0));
  EXPECT_THAT(get<bool>(foveal::keep_largest(wrapper(), image, 2)), ElementsAre(1, 0, 1, 1, 0, 0));
  foveal::CleanupOptions options;
  options.border = 1;
  EXPECT_THAT(get<bool>(foveal::fill_holes(wrapper(), image, 1, options)),
              ElementsAre(1, 1, 1, 1, 0, 0));
}

TEST_P(WrapperTest, ConvolvesWithAndWithoutAPlan) {
  const foveal::Tensor x = put<float>({1, 2, 3}, {1, 3});
  const foveal::Tensor weight = put<float>({1, 10}, {1, 1, 2});
  EXPECT_THAT(get<float>(foveal::conv(wrapper(), x, weight)), ElementsAre(21, 32));
  foveal::ConvOptions options;
  options.padding = FOVEAL_PADDING_SAME;
  const foveal::ConvPlan plan(wrapper(), weight, put<float>({100}, {1}), options);
  EXPECT_THAT(get<float>(plan.run(wrapper(), x)), ElementsAre(121, 132, 103));
  EXPECT_THAT(get<float>(foveal::im2col(wrapper(), x, {2})), ElementsAre(1, 2, 2, 3));
}

TEST_P(WrapperTest, SelectsQuantiles) {
  foveal::QuantileOptions options;
  options.method = FOVEAL_METHOD_HIGHER;
  const foveal::Tensor x = put<int16_t>({5, -1, 3}, {3});
  EXPECT_THAT(get<float>(foveal::quantile(wrapper(), x, {0, 0.6}, options)), ElementsAre(-1, 5));
}

TEST_P(WrapperTest, BuildsBothKindsOfPyramid) {
  const foveal::Tensor image = put<uint8_t>({0, 16, 32, 48}, {2, 2});
  const std::vector<foveal::Tensor> gaussian = foveal::pyramid(wrapper(), image, 2).levels;
  EXPECT_EQ(gaussian.at(0).data<uint8_t>(), image.data<uint8_t>());
  EXPECT_THAT(get<float>(gaussian.at(1)), ElementsAre(15));
  foveal::PyramidOptions options;
  options.kind = FOVEAL_LAPLACIAN;
  EXPECT_THAT(get<float>(foveal::pyramid(wrapper(), image, 2, options).levels.at(0)),
              ElementsAre(-15, 1, 17, 33));
}

TEST_P(WrapperTest, FoveatesAtAGaze) {
  const auto gaze = foveal::gaze(10, 20, 0.25, 0.75, 0.03, 0.5);
  EXPECT_THAT(gaze, ElementsAre(5, 7.5, FloatNear(0.3F, 1e-6F), 5, FloatNear(0.25F, 1e-6F)));
  const auto pyramid = foveal::pyramid(wrapper(), put(std::vector<float>(200, 7), {10, 20}), 3);
  const foveal::Tensor patch =
      foveal::foveate(wrapper(), pyramid, wrapper().upload(gaze.data(), {5}));
  EXPECT_THAT(patch.shape(), ElementsAre(64, 64));
  EXPECT_THAT(get<float>(patch), Each(FloatNear(7, 1e-4F)));
}

TEST_P(WrapperTest, PatchesFollowThePyramidsKindAndLayout) {
  foveal::PyramidOptions options;
  options.kind = FOVEAL_LAPLACIAN;
  options.layout = FOVEAL_CHANNELS_LAST;
  const foveal::Tensor image = put(std::vector<float>(600, 7), {10, 20, 3});
  const foveal::Tensor patch = foveal::foveate(
      wrapper(), foveal::pyramid(wrapper(), image, 3, options), put<float>({5, 5, 2, 4, 1}, {5}));
  EXPECT_THAT(patch.shape(), ElementsAre(64, 64, 3));
  EXPECT_THAT(get<float>(patch), Each(FloatNear(7, 1e-4F)));
}

TEST_P(WrapperTest, GivesTheGradientsOfAPatchAndOfAPyramid) {
  foveal::FoveateOptions options;
  options.mode = FOVEAL_PATCHED;
  options.patch_height = options.patch_width = 1;
  const foveal::Pyramid ramp{{put<float>({0, 1, 4, 5}, {2, 2})}};
  const foveal::Tensor gaze = put<float>({0.75, 1, 1, 1, 1}, {5}), eight = put<float>({8}, {1, 1});
  EXPECT_THAT(get<float>(foveal::foveate_backward_gazes(wrapper(), ramp, gaze, eight, options)),
              ElementsAre(8, 32, 0, 0, 0));
  EXPECT_THAT(get<float>(foveal::foveate_backward_level(wrapper(), ramp, gaze, eight, 0, options)),
              ElementsAre(3, 1, 3, 1));
  const foveal::Pyramid gradients{{put<float>({0, 0}, {1, 2}), put<float>({16}, {1, 1})}};
  EXPECT_THAT(get<float>(foveal::pyramid_backward(wrapper(), gradients)), ElementsAre(11, 5));
}

TEST_P(WrapperTest, SpotFillsEveryOutput) {
  foveal::SpotOptions options;
  options.sigma = options.q = 0;
  options.min_area = options.top_k = 1;
  options.max_components = options.patch_size = 2;
  const foveal::Spots found = foveal::spot(wrapper(), put<uint8_t>({5, 1, 5, 5}, {1, 4}), options);
  EXPECT_THAT(get<float>(found.score), ElementsAre(5, 1, 5, 5));
  EXPECT_THAT(get<float>(found.threshold), ElementsAre(1));
  EXPECT_THAT(get<int32_t>(found.labels), ElementsAre(1, 0, 2, 2));
  EXPECT_THAT(get<int32_t>(found.count), ElementsAre(2));
  EXPECT_THAT(get<int32_t>(found.area), ElementsAre(1, 2));
  EXPECT_THAT(get<int32_t>(found.bbox), ElementsAre(0, 0, 1, 1, 0, 2, 1, 4));
  EXPECT_THAT(get<double>(found.centroid), ElementsAre(0, 0, 0, 2.5));
  EXPECT_THAT(get<int32_t>(found.chosen), ElementsAre(2));
  EXPECT_THAT(get<int32_t>(found.chosen_area), ElementsAre(2));
  EXPECT_THAT(get<int32_t>(found.chosen_bbox), ElementsAre(0, 2, 1, 4));
  EXPECT_THAT(get<float>(found.gazes), ElementsAre(3, 0.5, testing::_, 8, 0.25));
  EXPECT_THAT(get<float>(found.patches), testing::AllOf(testing::SizeIs(4), Each(testing::Gt(1))));
}

TEST_P(WrapperTest, FindsDistancesAndBasins) {
  const foveal::Tensor image = put<uint8_t>({0, 5, 0, 0, 3}, {1, 5});
  EXPECT_THAT(get<float>(foveal::distance(wrapper(), image)), ElementsAre(0, 1, 0, 0, 1));
  EXPECT_THAT(get<uint8_t>(foveal::expand(wrapper(), image, 1)), ElementsAre(5, 5, 5, 3, 3));
  const foveal::Regions basins = foveal::watershed(wrapper(), image);
  EXPECT_THAT(get<int32_t>(basins.labels), ElementsAre(1, 1, 2, 2, 2));
  const foveal::Regions kept = foveal::select(wrapper(), basins.labels, put<uint8_t>({0, 1}, {2}));
  EXPECT_THAT(get<int32_t>(kept.labels), ElementsAre(0, 0, 1, 1, 1));
  EXPECT_THAT(get<int32_t>(kept.count), ElementsAre(1));
  foveal::WatershedOptions options;
  options.markers = image.get();
  EXPECT_FALSE(foveal::watershed(wrapper(), image, options).count);
}

TEST_P(WrapperTest, MeasureAndSpotGiveARowForEveryLabel) {
  const foveal::Properties shapes =
      foveal::measure(wrapper(), put<int32_t>({9000, 9000, 1}, {1, 3}));
  EXPECT_EQ(get<int32_t>(shapes.area).at(8999), 2);
  EXPECT_TRUE(shapes[FOVEAL_OUTPUT_EULER_NUMBER] && !shapes.intensity_sum);
  std::vector<uint8_t> dots(10000);
  for (size_t i = 0; i < dots.size(); i += 2) dots[i] = 7;
  foveal::SpotOptions options;
  options.sigma = 0;
  options.min_area = 1;
  options.threshold_mode = FOVEAL_THRESHOLD_FIXED;
  const foveal::Spots spots =
      foveal::spot(wrapper(), put(dots, {1, 10000}), options, {}, {FOVEAL_OUTPUT_INTENSITY_SUM});
  EXPECT_EQ(get<double>(spots.properties.intensity_sum), std::vector<double>(5000, 7));
  EXPECT_TRUE(spots.labels && !spots.properties.extent);
}

TEST_P(WrapperTest, ATensorOutlivesItsContext) {
  const std::array<float, 2> values{1, 2};
  const foveal::Tensor tensor = foveal::Context(context_options()).upload(values.data(), {2});
  EXPECT_THAT(get<float>(tensor), ElementsAre(1, 2));
}

TEST_P(WrapperTest, BorrowsStridedMemory) {
  const foveal::Tensor owner = put<uint8_t>({1, 0, 1, 0, 1}, {5});
  const foveal::Tensor even(owner.data<uint8_t>(), {1, 3}, {0, 2}, device());
  const foveal::Tensor from_c(*even.get());
  EXPECT_THAT(get<int32_t>(foveal::label(wrapper(), from_c).labels), ElementsAre(1, 1, 1));
  EXPECT_THAT([&] { get<uint8_t>(even); }, throws(FOVEAL_INVALID_ARGUMENT, "dense"));
}

TEST_P(WrapperTest, FailuresThrow) {
  const foveal::Tensor image = put<uint8_t>({1}, {1, 1});
  const uint8_t* pixel = image.data<uint8_t>();
  const auto allocate = [&](const foveal::Shape& shape) {
    return [this, shape] { wrapper().allocate(foveal::dtype_of<float>(), shape); };
  };
  const auto invalid = [](const char* words) { return throws(FOVEAL_INVALID_ARGUMENT, words); };
  EXPECT_THAT([&] { foveal::quantile(wrapper(), image, {2}); }, invalid("foveal_quantile"));
  EXPECT_THAT([&] { foveal::label(wrapper(), {}); }, invalid("image is null"));
  EXPECT_THAT([&] { foveal::pyramid(wrapper(), image, 0); }, invalid("level_count"));
  EXPECT_THAT([&] { foveal::foveate(wrapper(), {{foveal::Tensor()}}, image); }, invalid("absent"));
  EXPECT_THAT([&] { return foveal::Tensor(pixel, {1, 1}, {1}); }, invalid("strides"));
  EXPECT_THAT([&] { return foveal::Tensor(pixel, foveal::Shape(13, 1)); }, invalid("axes"));
  EXPECT_THAT(allocate({-1}), invalid("negative"));
  EXPECT_THAT(allocate({int64_t{1} << 32, int64_t{1} << 32}), invalid("too large"));
  EXPECT_THAT(allocate({int64_t{1} << 50}), throws(FOVEAL_OUT_OF_MEMORY, "allocate"));
  EXPECT_THAT([&] { get<float>(image); }, throws(FOVEAL_INVALID_TYPE, "type"));
  EXPECT_THAT([] { foveal::Context::cuda(999); },
              throws(FOVEAL_DEVICE_UNAVAILABLE, "foveal_context_create"));
}

ON_EVERY_BACKEND(WrapperTest);

}  // namespace
