#include <cfloat>

#include "tests/ops/gaussian/reference.h"
#include "tests/support/limits.h"

namespace {

using testing::Each;
using Sigmas = std::array<double, 3>;
using Volume = Array<double>;

class GaussianTest : public BackendTest {
 protected:
  // `volume` is (z, y, x).
  Volume blur(foveal_dtype dtype, const Volume& volume, const Sigmas& sigmas) const {
    const Tensor image(context(), device(), dtype, volume.shape, 1);
    const Tensor result(context(), device(), real_type(dtype), volume.shape);
    image.write_values(volume);
    EXPECT_OK(foveal_gaussian(context(), image, sigmas.data(), 3, result));
    return result.read_values();
  }

  void check(foveal_dtype dtype, const Volume& volume, const Sigmas& sigmas) const {
    SCOPED_TRACE(testing::PrintToString(std::tuple(dtype.bits, volume.shape, sigmas)));
    const Volume actual = blur(dtype, volume, sigmas);
    EXPECT_TRUE(matches(actual, reference::Blurred(volume, sigmas).like(actual),
                        reference::gaussian_tolerance(volume, sigmas, real_type(dtype))));
  }

  static Volume bytes(const Shape& shape) { return Random(1).noise<uint8_t>(shape).as<double>(); }

  static Volume with_gaps(Volume volume) {
    Random random(2);
    for (size_t i = 0; i < volume.values.size(); ++i) {
      if (random.chance(0.02) || i % volume.shape[2] > volume.shape[2] * 0.8)
        volume.values[i] = random.among<double>({NAN, INFINITY, -INFINITY});
    }
    return volume;
  }
};

TEST_P(GaussianTest, EveryCoarseVariantMatchesReference) {
  for (const char* kernel : {"shrink", "enlarge"}) {
    for_each_variant(kernel, [&] {
      for (const foveal_dtype dtype : {kUint8, kUint16, kFloat32})
        check(dtype, bytes({2, 37, 270}), {0, 9, 11});
    });
  }
}

TEST_P(GaussianTest, EveryCarefulVariantMatchesReference) {
  for (const char* kernel : {"gaps", "spread", "mend"}) {
    for_each_variant(kernel, [&] {
      for (const foveal_dtype dtype : {kFloat32, kFloat64}) {
        check(dtype, with_gaps(bytes({3, 18, 41})), {0.7, 1.5, 2});
        check(dtype, with_gaps(bytes({1, 18, 41})), {0, 9, 9});
      }
    });
  }
}

TEST_P(GaussianTest, MatchesReferenceAtEverySmallSizeAndAcrossTiles) {
  for (const double sigma : {3.0, 7.0, 9.0}) {
    for (const auto& [height, width] : tail_sizes())
      check(kFloat32, bytes({1, height, width}), {0, sigma, sigma});
  }
  for (const double sigma : {1.0, 4.0, 8.0, 8.5}) {
    check(kFloat32, bytes({1, 140, 1100}), {0, sigma, sigma});
    check(kFloat32, with_gaps(bytes({1, 70, 700})), {0, sigma, sigma});
  }
}

// An image of the signs of the error's kernel is the worst, and errs by half their sum.
TEST_P(GaussianTest, NoImageErrsByMoreThanTheBoundAboveASigmaOf8) {
  constexpr int64_t kSide = 400;
  Volume impulses({kSide, 2, kSide});
  for (int64_t i = 0; i < kSide; ++i) impulses(i, 0, i) = impulses(i, 1, i) = 1;
  for (const double sigma : {8.001, 10.0, 20.0, 32.2, 32.3, 129.0, 1000.0, 1e5}) {
    const Exact exact = reference::gaussian_matrix(kSide, sigma);
    for (const foveal_dtype dtype : {kFloat32, kFloat64}) {
      const Volume actual = blur(dtype, impulses, {0, sigma, sigma});
      for (int64_t x = 0; x < kSide; ++x) {
        long double sum = 0;
        for (int64_t i = 0; i < kSide; ++i) sum += std::abs(actual(i, 0, x) - exact(x, i));
        ASSERT_LT(3 * sum / 2, 5e-4) << "over three axes, at sigma " << sigma << " and x " << x;
      }
    }
  }
}

TEST_P(GaussianTest, AFlatImageComesBackBitForBitEvenWithGaps) {
  for (const Sigmas& sigmas : {Sigmas{0, 1.5, 1.5}, {2, 8, 3}, {1, 30, 30}, {9, 0, 500}}) {
    for (const double level : {0.7, -54321.0, 3.0 * FLT_TRUE_MIN, double{FLT_MAX}}) {
      for (const foveal_dtype dtype : {kFloat32, kFloat64}) {
        const auto value = static_cast<double>(rounded_to(dtype, level));
        Volume flat({3, 20, 50}, std::vector<double>(3000, value));
        EXPECT_THAT(blur(dtype, flat, sigmas).values, Each(value));
        flat(1, 5, 5) = flat(2, 19, 30) = NAN;
        EXPECT_THAT(blur(dtype, flat, sigmas).values, Each(value));
      }
    }
  }
}

TEST_P(GaussianTest, ADeadColumnIsBridgedAndARegionWithoutDataStaysEmpty) {
  Volume image({1, 30, 60}, std::vector<double>(1800, 5));
  for (int y = 0; y < 30; ++y) {
    image(0, y, 10) = INFINITY;
    for (int x = 40; x < 60; ++x) image(0, y, x) = NAN;
  }
  const Volume result = blur(kFloat32, image, {0, 1.5, 1.5});
  for (int i = 0; i < 1800; ++i)
    ASSERT_THAT(result.values[i], testing::NanSensitiveDoubleEq(i % 60 < 40 ? 5 : NAN)) << i;
}

TEST_P(GaussianTest, OneMissingPixelIsNoticedAnywhereAndChangesNoBitOutOfItsReach) {
  const Volume clean = bytes({4, 13, 25});
  for (const Sigmas& sigmas : {Sigmas{0, 1.5, 1.5}, {0.3, 0, 0.6}}) {
    const Volume expected = blur(kFloat32, clean, sigmas);
    for (int at = 0; at < 1300; at += 7) {
      Volume image = clean;
      image.values[at] = NAN;
      const Volume result = blur(kFloat32, image, sigmas);
      for (int i = 0; i < 1300; ++i) {
        ASSERT_TRUE(i == at || std::isfinite(result.values[i])) << at << " spoilt " << i;
        if (std::abs(i % 25 - at % 25) <= 5 && std::abs(i / 325 - at / 325) <= 1) continue;
        ASSERT_EQ(result.values[i], expected.values[i]) << at << " changed " << i;
      }
    }
  }
}

TEST_P(GaussianTest, ScratchDoesNotGrowWithSigma) {
  const Tensor image = upload(Random(1).noise<uint8_t>({500, 600}));
  const Tensor result = poisoned<float>({500, 600});
  for (const double sigma : {1.5, 8.0, 9.0, 100.0, 1e6}) {
    const auto run = [&](foveal_context* counted) {
      ASSERT_OK(foveal_context_set_threads(counted, 1));
      EXPECT_OK(foveal_gaussian(counted, image, std::array{sigma, sigma}.data(), 2, result));
    };
    EXPECT_LT(peak_scratch(run), 2 * 500 * 600) << sigma;
  }
}

TEST_P(GaussianTest, TakesAnEmptyImageAndRefusesBadRequests) {
  const std::array sigma{1.0, 1.0, -1.0};
  EXPECT_OK(foveal_gaussian(context(), poisoned<float>({2, 0, 3}), sigma.data(), 2,
                            poisoned<float>({2, 0, 3})));
  const Tensor image = upload(Array<int32_t>({2, 3, 4})), result = poisoned<double>({2, 3, 4});
  const auto with = [&](const double* sigmas, int32_t ndim) {
    return foveal_gaussian(context(), image, sigmas, ndim, result);
  };
  EXPECT_REFUSED(with(sigma.data(), 3), FOVEAL_INVALID_ARGUMENT, "sigma is -1");
  EXPECT_REFUSED(with(sigma.data(), 1), FOVEAL_INVALID_ARGUMENT, "ndim is 1, but must be 2 or 3");
  EXPECT_REFUSED(with(nullptr, 2), FOVEAL_INVALID_ARGUMENT, "sigma is null");
  EXPECT_REFUSED(foveal_gaussian(context(), image, sigma.data(), 2, poisoned<float>({2, 3, 4})),
                 FOVEAL_INVALID_TYPE, "must be float64");
  EXPECT_TRUE(result.is_untouched());
}

ON_EVERY_BACKEND(GaussianTest);

class GaussianLimitsTest : public LimitsTest {
 protected:
  Request gaussian(const Shape& shape, double sigma = 1) const {
    return [=](foveal_context* on) {
      const std::array sigmas{sigma, sigma};
      return on == nullptr ? foveal_gaussian_query(phantom(shape), sigmas.data(), 2, &spec)
                           : foveal_gaussian(on, phantom(shape), sigmas.data(), 2, phantom(shape));
    };
  }
};

TEST_P(GaussianLimitsTest, EachHolds) {
  expect_limit(gaussian({2, kLongestSide - 1}), gaussian({2, kLongestSide}), kTooManyElements);
  expect_limit(gaussian({1, kLongestSide}), gaussian({1, kLongestSide + 1}), kTooLongASide);
  expect_limit(gaussian({8, 8}, 1e6), gaussian({8, 8}, 1e6 + 1), "sigma");
  expect_limit(gaussian({2, 1 << 29}, 8), gaussian({2, 1 << 29}, 9), "too thin");
}

ON_EVERY_BACKEND(GaussianLimitsTest);

}  // namespace
