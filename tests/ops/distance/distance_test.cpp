#include "tests/ops/distance/reference.h"
#include "tests/support/limits.h"

namespace {

using testing::Each;
using testing::ElementsAre;
using Spacing = std::vector<double>;

class DistanceTest : public BackendTest {
 protected:
  Exact distance(const Exact& mask, const Spacing& spacing = {}, bool squared = false) const {
    auto options = defaults(foveal_distance_options_init);
    options.ndim = static_cast<int32_t>(mask.shape.size());
    options.squared = squared ? 1 : 0;
    std::copy(spacing.begin(), spacing.end(), options.spacing);
    const Tensor image = upload(mask.as<uint8_t>());
    foveal_spec spec{};
    EXPECT_OK(foveal_distance_query(image, &options, &spec));
    const Tensor result = poisoned(spec);
    EXPECT_OK(foveal_distance(context(), image, result, &options));
    return result.read_exact();
  }

  Exact expand(const Exact& labels, double reach, const Spacing& spacing = {},
               foveal_dtype dtype = kInt32) const {
    auto options = defaults(foveal_expand_options_init);
    options.ndim = static_cast<int32_t>(labels.shape.size());
    std::copy(spacing.begin(), spacing.end(), options.spacing);
    const Tensor image(context(), device(), dtype, labels.shape),
        result(context(), device(), dtype, labels.shape);
    image.write_exact(labels);
    EXPECT_OK(foveal_expand(context(), image, reach, result, &options));
    return result.read_exact();
  }

  // Labels from 1 to 9 in that share of the pixels.
  static Exact sprinkled(const Shape& shape, double share) {
    Random random(3);
    Exact labels(shape);
    for (long double& label : labels.values)
      label = random.chance(share) ? random.between(1, 9) : 0;
    return labels;
  }
  static Exact inverted(Exact image) {
    for (long double& value : image.values) value = value == 0 ? 1 : 0;
    return image;
  }

  // So long that its costs need 64 bits.
  void check_a_long_line(const Shape& shape) const {
    Exact mask = inverted(Exact(shape));
    mask.values[7] = 0;
    const Exact squares = distance(mask, {}, true), roots = distance(mask);
    for (int64_t i = 0; i < size_of(shape); ++i) {
      ASSERT_EQ(squares.values[i], (i - 7) * (i - 7));
      ASSERT_EQ(roots.values[i], std::abs(i - 7));
    }
  }
};

TEST_P(DistanceTest, EveryVariantMatchesReference) {
  const Exact labels = sprinkled({5, 70, 75}, 0.002), mask = inverted(labels);
  const Spacing uneven{2.1, 0.7, 1.3};
  const Exact squares = reference::squared_distances(mask, {1, 1, 1});
  const Exact plain = reference::distances(mask, {1, 1, 1}),
              spaced = reference::distances(mask, uneven);
  const Exact grown = reference::expand(labels, 9, {1, 1, 1}),
              grown_unevenly = reference::expand(labels, 9, uneven);
  for (const char* kernel : {"sweep", "envelope", "nearest"}) {
    for_each_variant(kernel, [&] {
      EXPECT_TRUE(matches(distance(mask, {}, true), squares));
      EXPECT_TRUE(matches(distance(mask), plain));
      EXPECT_TRUE(matches(distance(mask, uneven), spaced, 2e-6));
      EXPECT_TRUE(matches(expand(labels, 9, uneven), grown_unevenly));
      for (const foveal_dtype dtype : {kInt8, kUint16, kInt32, kUint64})
        EXPECT_TRUE(matches(expand(labels, 9, {}, dtype), grown));
      check_a_long_line({1, 50000});
    });
  }
}

TEST_P(DistanceTest, IsExactOverEveryLevelOfTheSearchAndAlongEveryAxis) {
  for (const Shape& shape : {Shape{90, 700}, Shape{700, 33}, Shape{2, 600, 5}, Shape{513, 1, 1}}) {
    for (const double share : {0.0003, 0.02, 0.6}) {
      const Exact mask = inverted(sprinkled(shape, share));
      EXPECT_TRUE(matches(distance(mask), reference::distances(mask, Spacing(shape.size(), 1))));
    }
  }
  for (const Shape& shape : {Shape{70000, 1}, Shape{1, 70000, 1}, Shape{1, 20000}})
    check_a_long_line(shape);
}

TEST_P(DistanceTest, IsInfiniteWithoutAZero) {
  const Exact full = inverted(Exact({3, 70}));
  EXPECT_THAT(distance(full).values, Each(INFINITY));
  EXPECT_THAT(distance(full, {0.3, 0.7}, true).values, Each(INFINITY));
  EXPECT_THAT(distance(full, {}, true).values, Each(INT64_MAX));
  EXPECT_THAT(expand(Exact({3, 70}), INFINITY).values, Each(0));
}

TEST_P(DistanceTest, ExpandingTakesTheLeastXThenYAndReachesExactlyTheDistance) {
  EXPECT_THAT(expand({{1, 5}, {7, 0, 0, 0, 2}}, 2).values, ElementsAre(7, 7, 7, 2, 2));
  EXPECT_THAT(expand({{2, 2}, {0, 4, 9, 0}}, 1).values, ElementsAre(9, 4, 9, 9));
  EXPECT_THAT(expand({{3, 1}, {4, 0, 9}}, 1).values, ElementsAre(4, 4, 9));
  EXPECT_THAT(expand({{1, 4}, {7, 0, 0, 0}}, std::nextafter(2.0, 0)).values,
              ElementsAre(7, 7, 0, 0));
  EXPECT_THAT(expand({{2, 2}, {7, 0, 0, 0}}, 0.3, {0.3, 0.7}).values, ElementsAre(7, 0, 7, 0));
  EXPECT_THAT(expand({{2, 2}, {7, 0, 0, 0}}, 0.7, {0.3, 0.7}).values, ElementsAre(7, 7, 7, 0));
}

TEST_P(DistanceTest, ScratchStaysWithinWhatTheDocsState) {
  const Tensor mask = upload(Random(1).mask({1, 512, 512}, 0.9)),
               result = poisoned<float>({1, 512, 512});
  const Tensor grown = poisoned<uint8_t>({1, 512, 512});
  EXPECT_LT(peak_scratch(
                [&](foveal_context* on) { EXPECT_OK(foveal_distance(on, mask, result, nullptr)); }),
            5 * 512 * 512);
  EXPECT_LT(peak_scratch(
                [&](foveal_context* on) { EXPECT_OK(foveal_expand(on, mask, 3, grown, nullptr)); }),
            9 * 512 * 512);
}

TEST_P(DistanceTest, TakesAnEmptyImageAndRefusesBadRequests) {
  EXPECT_OK(
      foveal_distance(context(), poisoned<float>({2, 0, 3}), poisoned<float>({2, 0, 3}), nullptr));
  const Tensor image = upload(Floats({2, 3})), result = poisoned<float>({2, 3});
  auto options = defaults(foveal_distance_options_init);
  options.spacing[0] = 1;
  for (const double bad : {0.0, double{FOVEAL_UNSET}, double{NAN}, double{INFINITY}}) {
    options.spacing[1] = bad;
    EXPECT_REFUSED(foveal_distance(context(), image, result, &options), FOVEAL_INVALID_ARGUMENT,
                   "spacing is");
  }
  options.spacing[1] = 1e12;
  EXPECT_REFUSED(foveal_distance(context(), image, result, &options), FOVEAL_UNSUPPORTED,
                 "so uneven a spacing");
  EXPECT_REFUSED(foveal_expand(context(), image, 1, result, nullptr), FOVEAL_INVALID_TYPE,
                 "labels has type float32");
  EXPECT_TRUE(result.is_untouched());
  for (const double bad : {-1.0, double{NAN}}) {
    EXPECT_REFUSED(foveal_expand(context(), upload(Array<int32_t>({2, 3})), bad,
                                 poisoned<int32_t>({2, 3}), nullptr),
                   FOVEAL_INVALID_ARGUMENT, "distance is");
  }
}

ON_EVERY_BACKEND(DistanceTest);

class DistanceLimitsTest : public LimitsTest {
 protected:
  Request distance(const Shape& shape) const {
    return [=](foveal_context* on) {
      return on == nullptr ? foveal_distance_query(phantom(shape), nullptr, &spec)
                           : foveal_distance(on, phantom(shape), phantom(shape), nullptr);
    };
  }
  Request expand(const Shape& shape) const {
    return [=](foveal_context* on) {
      const Phantom labels = phantom(shape, kInt32);
      return on == nullptr ? foveal_expand_query(labels, nullptr, &spec)
                           : foveal_expand(on, labels, 1, labels, nullptr);
    };
  }
};

TEST_P(DistanceLimitsTest, EachHolds) {
  expect_limit(distance({2, kLongestSide - 1}), distance({2, kLongestSide}), kTooManyElements);
  expect_limit(distance({1, kLongestSide}), distance({1, kLongestSide + 1}), kTooLongASide);
  expect_limit(expand({2, kLongestSide - 1}), expand({2, kLongestSide}), kTooManyElements);
  expect_limit(expand({kLongestSide, 1}), expand({kLongestSide + 1, 1}), kTooLongASide);
}

ON_EVERY_BACKEND(DistanceLimitsTest);

}  // namespace
