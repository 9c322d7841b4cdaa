#include "tests/ops/watershed/reference.h"
#include "tests/support/limits.h"

namespace {

using testing::Each;
using testing::ElementsAre;

class WatershedTest : public BackendTest {
 protected:
  foveal_watershed_options options = defaults(foveal_watershed_options_init);

  Exact watershed(const Exact& image, double depth, const Exact& mask = {},
                  const Exact& markers = {}, foveal_dtype dtype = kFloat32) {
    const Tensor heights(context(), device(), dtype, image.shape),
        labels = poisoned<int32_t>(image.shape);
    heights.write_exact(image);
    const Tensor inside = upload((mask.values.empty() ? Exact({1}) : mask).as<uint8_t>());
    const Tensor seeds = upload((markers.values.empty() ? Exact({1}) : markers).as<int32_t>());
    options.depth = depth;
    options.mask = mask.values.empty() ? nullptr : inside.get();
    options.markers = markers.values.empty() ? nullptr : seeds.get();
    auto outputs = defaults(foveal_regions_outputs_init);
    outputs.labels = labels;
    EXPECT_OK(foveal_watershed(context(), heights, &outputs, &options));
    return labels.read_exact();
  }

  void check(const Exact& image, double depth, const Exact& mask = {}, const Exact& markers = {}) {
    const reference::Watershed expected(image, mask, markers, options.connectivity, depth);
    EXPECT_TRUE(matches(watershed(image, depth, mask, markers), expected.labels)) << depth;
  }

  // A path that winds to the middle, whose pixels hold their steps from its start, from 1.
  static Exact spiral(int side) {
    Exact path({side, side});
    int y = 0, x = 0, dy = 0, dx = 1, steps = 0;
    for (int leg = 0, length = side - 1; length > 0;
         length -= leg > 0 && leg % 2 == 0 ? 2 : 0, ++leg) {
      for (int i = 0; i < length; ++i, y += dy, x += dx) path(y, x) = ++steps;
      std::tie(dy, dx) = std::pair(dx, -dy);
    }
    return path;
  }
};

TEST_P(WatershedTest, BasinsStayApartOnlyIfBothAreDeeperThanTheDepth) {
  const Exact image({1, 7}, {0, 5, 3, 4, 9, 1, 2});
  EXPECT_THAT(watershed(image, 1.5).values, ElementsAre(1, 1, 2, 2, 3, 3, 3));
  EXPECT_THAT(watershed(image, 2).values, ElementsAre(1, 1, 1, 1, 2, 2, 2));
  EXPECT_THAT(watershed(image, 8).values, Each(1));
}

TEST_P(WatershedTest, MarkersKeepTheirNumbersAndMissingPixelsPartTheMask) {
  const Exact image({1, 8}, {3, 1, 2, 1, NAN, 0, -INFINITY, 5}),
      markers({1, 8}, {-7, 0, 0, 40, 9, 0, 0, 40});
  EXPECT_THAT(watershed(image, 0, {}, markers).values, ElementsAre(-7, 40, 40, 40, 0, 0, 0, 40));
}

TEST_P(WatershedTest, WideIntegersAreComparedExactly) {
  for (const auto& [dtype, level] : {std::pair{kInt64, -0x1p63L},
                                     {kUint64, 0x1p64L - 9},
                                     {kUint64, 0x1p63L - 2},
                                     {kInt32, 0x1p30L}}) {
    const Exact image({1, 3}, {level, level + 3, level + 1});
    EXPECT_THAT(watershed(image, 1, {}, {}, dtype).values, ElementsAre(1, 1, 2));
    EXPECT_THAT(watershed(image, 2, {}, {}, dtype).values, Each(1));
  }
}

TEST_P(WatershedTest, NoiseAndPlateausOfManyTilesAndRoundsMatchReference) {
  for (const Shape& shape : {Shape{300, 500}, Shape{20, 50, 70}}) {
    options.connectivity = shape.size() == 2 ? 8 : 18;
    Exact markers(shape);
    markers.values[5] = 2;
    markers.values[size_of(shape) / 2 + 9] = 1;
    for (const int levels : {1, 3, 256}) {
      Exact image = Random(levels).noise<uint8_t>(shape).as<long double>();
      for (long double& value : image.values) value = static_cast<int>(value) % levels;
      for (const double share : {0.0, 0.2, 1.0}) check(image, share * levels);
      check(image, 0, {}, markers);
    }
  }
}

TEST_P(WatershedTest, LongPathsInEitherDirectionMatchReference) {
  const Exact path = spiral(401);
  Exact mask = path;
  for (long double& value : mask.values) value = value != 0 ? 1 : 0;
  for (const int slope : {-1, 0, 1}) {
    for (const int ripple : {0, 5}) {
      Exact image = path;
      for (long double& value : image.values)
        value = slope * value + ripple * (static_cast<int>(value) % 3);
      for (const double depth : {0.0, 20.0}) check(image, depth, mask);
    }
  }
}

TEST_P(WatershedTest, ScratchStaysWithinWhatTheDocsState) {
  const Tensor image = upload(Random(1).normal({512, 512})), labels = poisoned<int32_t>({512, 512});
  auto outputs = defaults(foveal_regions_outputs_init);
  outputs.labels = labels;
  EXPECT_LT(peak_scratch([&](foveal_context* on) {
              EXPECT_OK(foveal_watershed(on, image, &outputs, nullptr));
            }),
            (on_gpu() ? 22.1 : 18.1) * 512 * 512);
}

TEST_P(WatershedTest, TakesAnEmptyImageAndRefusesBadRequests) {
  auto outputs = defaults(foveal_regions_outputs_init);
  const Tensor counts = poisoned<int32_t>({2}), image = upload(Floats({2, 3, 4}));
  outputs.count = counts;
  const auto refused = [&](foveal_status status, const char* words) {
    EXPECT_REFUSED(foveal_watershed(context(), image, &outputs, &options), status, words);
    options = defaults(foveal_watershed_options_init);
  };
  const Tensor markers = upload(Array<int32_t>({2, 3, 4})),
               flags(context(), device(), kBool, {2, 3, 4});
  options.depth = NAN;
  refused(FOVEAL_INVALID_ARGUMENT, "depth is");
  options.markers = markers;
  refused(FOVEAL_INVALID_ARGUMENT, "there is none with markers");
  options.markers = markers;
  options.depth = 1;
  refused(FOVEAL_INVALID_ARGUMENT, "cannot go with markers");
  options.markers = flags;
  refused(FOVEAL_INVALID_TYPE, "label them first");
  options.markers = image;
  refused(FOVEAL_INVALID_TYPE, "markers has type float32");
  options.mask = counts;
  refused(FOVEAL_INVALID_ARGUMENT, "mask has shape [2]");
  EXPECT_TRUE(counts.is_untouched());
  EXPECT_OK(foveal_watershed(context(), poisoned<float>({2, 0, 3}), &outputs, nullptr));
  EXPECT_THAT(counts.read<int32_t>().values, Each(0));
}

ON_EVERY_BACKEND(WatershedTest);

class WatershedLimitsTest : public LimitsTest {
 protected:
  Request watershed(const Shape& shape) const {
    return [=](foveal_context* on) {
      const auto outputs = defaults(foveal_regions_outputs_init);
      return on == nullptr
                 ? foveal_watershed_query(phantom(shape), nullptr, FOVEAL_OUTPUT_LABELS, &spec)
                 : foveal_watershed(on, phantom(shape), &outputs, nullptr);
    };
  }
};

TEST_P(WatershedLimitsTest, EachHolds) {
  expect_limit(watershed({2, kLongestSide - 1}), watershed({2, kLongestSide}), kTooManyElements);
  expect_limit(watershed({1, kLongestSide}), watershed({1, kLongestSide + 1}), kTooLongASide);
  expect_limit(watershed({(1 << 27) - 1, 1}), watershed({1 << 27, 1}), "put its longest axis last");
}

ON_EVERY_BACKEND(WatershedLimitsTest);

}  // namespace
