#include "tests/ops/background/reference.h"
#include "tests/support/limits.h"

namespace {

using testing::Each;
using Image = Array<double>;

class BackgroundTest : public BackendTest {
 protected:
  // `volume` is (z, y, x).
  Image background(const Image& volume, int64_t size, foveal_dtype dtype = kFloat32) const {
    const Tensor image(context(), device(), dtype, volume.shape, 1);
    const Tensor result(context(), device(), real_type(dtype), volume.shape);
    image.write_values(volume);
    EXPECT_OK(foveal_background(context(), image, std::array{size, size, size}.data(), 3, result));
    return result.read_values();
  }

  static Image plane(const Shape& shape, double down = -0.25, double across = 0.125) {
    Image volume(shape);
    for (int64_t i = 0; i < size_of(shape); ++i) {
      const int64_t z = i / shape[2] / shape[1], y = i / shape[2] % shape[1], x = i % shape[2];
      volume.values[i] = 100 + 2.0 * z + down * y + across * x;
    }
    return volume;
  }

  static void fill(Image& image, int top, int left, int side, double value) {
    for (int y = top; y < top + side; ++y) std::fill_n(&image(0, y, left), side, value);
  }
};

TEST_P(BackgroundTest, EveryVariantMatchesReference) {
  for (const char* kernel : {"cells", "neighbours", "surface"}) {
    for_each_variant(kernel, [&] {
      for (const auto& [shape, size] : {std::pair{Shape{1, 75, 300}, 70}, {Shape{13, 17, 29}, 4}}) {
        const Image volume = Random(1).noise<uint8_t>(shape).as<double>();
        const Image expected = reference::Background(volume, {size, size, size}).result;
        for (const foveal_dtype dtype : {kUint8, kUint16, kFloat32, kFloat64}) {
          EXPECT_TRUE(matches(background(volume, size, dtype), expected,
                              reference::background_tolerance(volume, real_type(dtype))));
        }
      }
    });
  }
}

TEST_P(BackgroundTest, APlaneComesBackAsThatPlane) {
  for (const Shape& shape : {Shape{1, 32, 32}, Shape{1, 47, 201}, Shape{40, 33, 50}}) {
    for (const auto& [down, across] : {std::pair{-0.25, 0.125}, {1, 1}, {0.0625, 3}, {0, 0}}) {
      const Image volume = plane(shape, down, across);
      for (const int size : {1, 7, 16})
        EXPECT_TRUE(matches(background(volume, size), volume, 2e-4));
    }
  }
}

TEST_P(BackgroundTest, AnObjectAsLargeAsACellDoesNotLiftItAnywhere) {
  for (int cell = 0; cell < 25; ++cell) {
    Image image = plane({1, 80, 80}, 0, 0);
    fill(image, cell / 5 * 16, cell % 5 * 16, 16, 9000);
    EXPECT_THAT(background(image, 16).values, Each(100)) << cell;
  }
}

TEST_P(BackgroundTest, ACellWithNoDataTakesItsNeighbours) {
  const Image whole = plane({1, 128, 128});
  for (const int at : {0, 48}) {
    Image image = whole;
    fill(image, at, at, 16, NAN);
    EXPECT_TRUE(matches(background(image, 16), whole, at == 0 ? 12 : 2e-4));
  }
  Image image = plane({1, 128, 128}, 0, 0);
  fill(image, 0, 0, 125, INFINITY);
  EXPECT_THAT(background(image, 16).values, Each(100));
  fill(image, 0, 0, 128, NAN);
  EXPECT_THAT(background(image, 16).values, Each(testing::IsNan()));
}

TEST_P(BackgroundTest, TakesAnEmptyImageAndRefusesBadRequests) {
  const std::array<int64_t, 3> size{INT64_MAX, 5, 0};
  EXPECT_OK(foveal_background(context(), poisoned<float>({0, 3}), size.data(), 2,
                              poisoned<float>({0, 3})));
  const Tensor image = upload(Floats({2, 3, 4})), result = poisoned<float>({2, 3, 4});
  EXPECT_REFUSED(foveal_background(context(), image, size.data(), 3, result),
                 FOVEAL_INVALID_ARGUMENT, "size is 0, but must be at least 1");
  EXPECT_REFUSED(foveal_background(context(), image, nullptr, 2, result), FOVEAL_INVALID_ARGUMENT,
                 "size is null");
  EXPECT_TRUE(result.is_untouched());
}

ON_EVERY_BACKEND(BackgroundTest);

class BackgroundLimitsTest : public LimitsTest {
 protected:
  Request background(const Shape& shape, int64_t size = 64) const {
    return [=](foveal_context* on) {
      const std::array sizes{size, size};
      return on == nullptr ? foveal_background_query(phantom(shape), sizes.data(), 2, &spec)
                           : foveal_background(on, phantom(shape), sizes.data(), 2, phantom(shape));
    };
  }
};

TEST_P(BackgroundLimitsTest, EachHolds) {
  expect_limit(background({2, kLongestSide - 1}), background({2, kLongestSide}), kTooManyElements);
  expect_limit(background({1, kLongestSide}), background({1, kLongestSide + 1}), kTooLongASide);
  expect_limit(background({1, kMostElements / 9}, 1), background({1, kMostElements / 9 + 1}, 1),
               "cells");
}

ON_EVERY_BACKEND(BackgroundLimitsTest);

}  // namespace
