#include "tests/ops/foveate/fixture.h"
#include "tests/ops/foveate/reference.h"

namespace {

using testing::Each;

class FoveationTest : public FoveationFixture {
 protected:
  std::vector<reference::Plane> expected_planes(const reference::Plane& image, int count) const {
    const auto levels = reference::pyramid(image, count);
    return kind == FOVEAL_LAPLACIAN ? reference::laplacian(levels) : levels;
  }

  template <typename Element>
  static double range_of() {
    return std::is_integral_v<Element> ? std::numeric_limits<Element>::max() : 1;
  }

  template <typename Element>
  void check_pyramid(const Shape& shape, int count) {
    SCOPED_TRACE(testing::PrintToString(shape) + " layout " + std::to_string(layout));
    const Array<Element> images = Random(shape[3]).noise<Element>(shape);
    const Pyramid pyramid = build(images, count);
    for (int level = first_output(); level < count; ++level) {
      const Floats read = pyramid.tensors[level].read<float>();
      const Floats planes = last() ? read.permuted({0, 3, 1, 2}) : read;
      for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
        const auto plane = images.at(i / shape[1]).at(i % shape[1]).template as<double>();
        ASSERT_TRUE(matches(planes.at(i / shape[1]).at(i % shape[1]),
                            expected_planes(plane, count)[level], 1e-6 * range_of<Element>()))
            << "level " << level;
      }
    }
  }

  // `gazes` is (n, k, 5).
  template <typename Element>
  void check_patches(const Shape& shape, int count, const Floats& gazes, int height, int width) {
    SCOPED_TRACE(testing::PrintToString(shape) + " levels " + std::to_string(count));
    const Array<Element> images = Random(count).noise<Element>(shape);
    const Floats read = sample(build(images, count), gazes, height, width);
    const Floats patches = last() ? read.permuted({0, 1, 4, 2, 3}) : read;
    ASSERT_EQ(patches.shape, Shape({shape[0], gazes.shape[1], shape[1], height, width}));
    for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
      const int64_t n = i / shape[1];
      const int64_t c = i % shape[1];
      const auto levels = expected_planes(images.at(n).at(c).template as<double>(), count);
      for (int64_t k = 0; k < gazes.shape[1]; ++k) {
        const reference::Sampler sampler(levels, &gazes(n, k, 0), height, width,
                                         kind == FOVEAL_LAPLACIAN);
        EXPECT_LT(
            reference::patch_error(patches.at(n).at(k).at(c),
                                   mode == FOVEAL_WARPED ? sampler.patch() : sampler.patched()),
            1e-5 * range_of<Element>())
            << "image " << n << " gaze " << k << " channel " << c;
      }
    }
  }

  static Floats random_gazes(int64_t images, int64_t each, int seed) {
    Random random(seed);
    Floats gazes({images, each, 5});
    for (size_t i = 0; i < gazes.values.size(); i += 5) {
      const double sigma = std::exp(random.uniform(0, 3.5));
      const std::array<double, 5> gaze{random.uniform(-5, 55), random.uniform(-5, 45), sigma,
                                       sigma * random.uniform(0.5, 3), random.uniform(0.25, 2)};
      std::copy(gaze.begin(), gaze.end(), &gazes.values[i]);
    }
    return gazes;
  }
};

TEST_P(FoveationTest, EveryPyramidVariantMatchesReference) {
  for (kind = 0; kind < 2; ++kind) {
    for_each_variant(kind == FOVEAL_GAUSSIAN ? "pyramid" : "detail", [&] {
      for (layout = 0; layout < 2; ++layout) {
        for (const int channels : {1, 3, 4, 7}) {
          check_pyramid<uint8_t>({2, channels, 37, 150}, 3);
          check_pyramid<uint16_t>({1, channels, 22, 71}, 2);
          check_pyramid<float>({2, channels, 37, 150}, 3);
        }
      }
    });
  }
}

TEST_P(FoveationTest, PyramidMatchesReferenceAtEverySmallSize) {
  for (kind = 0; kind < 2; ++kind) {
    for (const auto& [height, width] : tail_sizes()) {
      layout = height / 2 % 2;
      check_pyramid<uint8_t>({1, 3, height, width}, 1 + height % 8);
      check_pyramid<float>({1, 1 + height % 5, height, width}, 2);
    }
    check_pyramid<uint16_t>({1, 2, 31, 27}, 8);
    for (const int width : {1, 2, 5, 23}) check_pyramid<float>({2, 3, 301, width}, 3);
  }
}

TEST_P(FoveationTest, PyramidMatchesReferenceOnRowsOfSeveralSpans) {
  for (kind = 0; kind < 2; ++kind) {
    for (layout = 0; layout < 2; ++layout) check_pyramid<uint8_t>({1, 3, 2, (1 << 17) + 35}, 2);
  }
}

TEST_P(FoveationTest, PyramidFollowsStrides) {
  const Floats image = Random(1).noise<float>({20, 33});
  const Floats reversed(image.shape, {image.values.rbegin(), image.values.rend()});
  const Pyramid pyramid = build(upload(reversed).view({20, 33}, {-33, -1}, 20 * 33 - 1), 2);
  EXPECT_TRUE(matches(pyramid.tensors[1].read<float>(),
                      reference::pyramid(image.as<double>(), 2).back(), 1e-6));
}

TEST_P(FoveationTest, EverySamplingVariantMatchesReference) {
  for_each_variant("foveate", [&](const std::string& form) {
    mode = form.rfind("patched", 0) == 0 ? FOVEAL_PATCHED : FOVEAL_WARPED;
    if (form.find("many") != std::string::npos) {
      const int64_t channels = form.find("triples") != std::string::npos ? 3 : 1;
      kind = layout = 0;
      check_patches<uint8_t>({2, channels, 40, 50}, 8, random_gazes(2, 220, 5), 17, 36);
      kind = layout = 1;
      return check_patches<float>({1, channels, 41, 53}, 3, random_gazes(1, 65, 6), 64, 65);
    }
    for (layout = 0; layout < 2; ++layout) {
      kind = FOVEAL_GAUSSIAN;
      check_patches<uint8_t>({2, 3, 40, 50}, 6, random_gazes(2, 2, layout), 9, 18);
      check_patches<uint16_t>({1, 3, 40, 50}, 2, random_gazes(1, 1, layout), 35, 34);
      kind = layout;
      check_patches<float>({1, 3, 41, 53}, 3, random_gazes(1, 3, 2 + layout), 11, 7);
    }
  });
}

TEST_P(FoveationTest, SamplingMatchesReferenceAtEveryDepthAndSmallSize) {
  for (const auto& [height, width] : tail_sizes()) {
    kind = height / 8 % 2;
    for (mode = 0; mode < 2; ++mode) {
      check_patches<float>({1, 1, width, height}, 1 + height % 8, random_gazes(1, 1, height),
                           height, width);
    }
  }
}

// From a row or two per pixel to more than its subsamples can share.
TEST_P(FoveationTest, SamplingMatchesReferenceAtEveryScale) {
  for (kind = 0; kind < 2; ++kind) {
    for (int step = 0; step < 24; ++step) {
      const float sigma = std::pow(1.25F, static_cast<float>(step));
      const Floats gazes({1, 2, 5},
                         {150, 160, sigma, 3 * sigma, 0.25F, 9, 290, sigma, sigma, 1.5F});
      check_patches<float>({1, 1, 300, 310}, 1 + step % 8, gazes, 6, 5);
    }
  }
}

// There an error in the gaze's mass moves the samples most, and noise shows how far.
TEST_P(FoveationTest, SamplingMatchesReferenceAtTheRimOfAWideGaze) {
  const Floats gazes({1, 2, 5}, {350, 350, 100, 300, 0.5F, 350, 350, 120, 260, 0.5F});
  check_patches<float>({1, 1, 700, 700}, 1, gazes, 64, 64);
}

TEST_P(FoveationTest, ANarrowBlendTakesTheNearestLevel) {
  for (kind = 0; kind < 2; ++kind) {
    for (const float spread : {0.0F, 0.003F, 0.02F, 0.05F, 0.08F, 0.0999F, 0.1F, 0.15F}) {
      SCOPED_TRACE(spread);
      const Floats gazes({1, 2, 5}, {30, 25, 10, 25, spread, 40, 20, 60, 90, spread});
      check_patches<float>({1, 1, 53, 67}, 4, gazes, 32, 32);
      check_patches<uint8_t>({1, 3, 53, 67}, 6, gazes, 16, 16);
    }
  }
}

// The reference leaves those pixels open, so here level l holds l, and the patch shows the blend.
TEST_P(FoveationTest, ANarrowBlendPassesSmoothlyFromLevelToLevel) {
  const Pyramid pyramid{{upload(Floats({2, 2}, {0, 0, 0, 0})), upload(Floats({1, 1}, {1}))}};
  const auto second_levels_share = [&](float spread) {
    return sample(pyramid, {{5}, {1, 1, 1, 2, spread}}, 96, 96).values;
  };
  const std::vector<float> wide = second_levels_share(0.5F);
  for (const float spread : {0.02F, 0.05F, 0.09F}) {
    const std::vector<float> narrow = second_levels_share(spread);
    const double steeper = std::pow(0.5 / spread, 2);
    for (size_t i = 0; i < wide.size(); ++i) {
      const double odds = std::pow((1.0 - wide[i]) / wide[i], steeper);
      ASSERT_NEAR(narrow[i], 1 / (1 + odds), 1e-6 * steeper) << "pixel " << i << " at " << spread;
    }
  }
}

TEST_P(FoveationTest, SamplesMoreGazesThanOneLaunchTakes) {
  check_patches<float>({1, 1, 40, 50}, 2, random_gazes(1, 66000, 1), 1, 5);
}

TEST_P(FoveationTest, ExtremeGazesStayInsideThePyramid) {
  const Floats gazes({1, 5, 5},
                     {3e38F, -3e38F, 5,  8,  1,      20,    20, -1,    0, -7, 20, 20,  3e38F,
                      3e38F, 3e38F,  20, 20, 1e-40F, 3e38F, 1,  -1e9F, 7, 4,  6,  0.5F});
  for_each_kind_and_mode([&] { check_patches<float>({1, 1, 40, 50}, 4, gazes, 6, 6); });
}

// Whatever is read outside a plane would be poison or a guard, which is not 7.
TEST_P(FoveationTest, NoGazeReadsOutsideThePyramidOrHarmsAnother) {
  const std::vector<float> wild{NAN, -INFINITY, -3e38F, -1, 0, 1e-42F, 0.4F, 30, 1e9F, 3e38F};
  Random random(1);
  Floats gazes({3000, 5});
  for (float& value : gazes.values) value = wild[random.between(0, 9)];
  for_each_kind_and_mode([&] {
    for (const Shape& shape : {Shape{1, 1}, Shape{13, 21}}) {
      const Floats image(shape, std::vector<float>(shape[0] * shape[1], 7));
      const Floats patches = sample(build(upload(image), 8), gazes, 4, 4);
      for (int k = 0; k < gazes.shape[0]; ++k) {
        const std::vector<float> gaze = gazes.at(k).values;
        SCOPED_TRACE(testing::PrintToString(gaze));
        const std::vector<float> patch = patches.at(k).values;
        if (std::any_of(gaze.begin(), gaze.end(), [](float v) { return !std::isfinite(v); })) {
          ASSERT_THAT(patch, Each(testing::IsNan()));
        } else {
          ASSERT_THAT(patch, Each(testing::FloatNear(7, 1e-5)));
        }
      }
    }
  });
}

// float32 cannot tell neighbouring elements apart there, nor quarters of a pixel along this side.
TEST_P(FoveationTest, SamplesTheRightPlacePast2To24Elements) {
  constexpr int64_t kLong = (1 << 23) + 101;
  const Floats gazes({1, 1, 5}, {kLong - 20, 2, 6, 9, 0.5F});
  kind = FOVEAL_LAPLACIAN;
  const Array<uint8_t> image = Random(1).noise<uint8_t>({3, kLong});
  const Pyramid pyramid = build(upload(image), 2);
  const auto planes = expected_planes(image.as<double>(), 2);
  const reference::Sampler sampler(planes, gazes.values.data(), 8, 8, true);
  for (mode = 0; mode < 2; ++mode) {
    EXPECT_LT(reference::patch_error(sample(pyramid, gazes.at(0).at(0), 8, 8),
                                     mode == FOVEAL_WARPED ? sampler.patch() : sampler.patched()),
              255e-5);
  }
}

TEST(Gaze, FollowsTheFractionsWithinItsBounds) {
  std::array<float, 5> gaze{};
  EXPECT_OK(foveal_gaze(100, 200, 0.25, 0.5, 0.03, 0.1, gaze.data()));
  EXPECT_THAT(gaze, testing::ElementsAre(50, 50, 3, 10, 0.25));
  EXPECT_OK(foveal_gaze(1000, 2000, -1, INFINITY, 3, 2, gaze.data()));
  EXPECT_THAT(gaze, testing::ElementsAre(2, 999, 1000, 1000, 2));
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(foveal_gaze(0, 9, 0, 0, 0, 0, gaze.data()), invalid, "the image is 0 by 9");
  EXPECT_REFUSED(foveal_gaze(9, 9, 0, 0, NAN, 0, gaze.data()), invalid, "sigma is NaN");
  EXPECT_REFUSED(foveal_gaze(9, 9, 0, 0, 0, 0, nullptr), invalid, "gaze is null");
  EXPECT_EQ(gaze[0], 2);
}

TEST_P(FoveationTest, RefusesBadRequestsAndWritesNothing) {
  const Tensor images = upload(Floats({2, 1, 8, 8}));
  const Pyramid wrong{{images, poisoned<float>({2, 1, 4, 5})}};
  const foveal_status invalid = FOVEAL_INVALID_ARGUMENT;
  EXPECT_REFUSED(foveal_pyramid(context(), images, wrong.levels().data(), 2, nullptr), invalid,
                 "levels[1] has shape [2, 1, 4, 5], but must have shape [2, 1, 4, 4]");
  EXPECT_REFUSED(foveal_pyramid(context(), images, wrong.levels().data(), 9, nullptr), invalid,
                 "levels is 9");
  foveal_pyramid_options laplacian = defaults(foveal_pyramid_options_init);
  laplacian.kind = FOVEAL_LAPLACIAN;
  EXPECT_REFUSED(foveal_pyramid(context(), images, images, 1, &laplacian), invalid, "overlaps");
  laplacian.kind = 2;
  EXPECT_REFUSED(foveal_pyramid(context(), images, images, 1, &laplacian), invalid, "kind is 2");
  EXPECT_TRUE(wrong.tensors[1].is_untouched());

  const Tensor gazes = upload(Floats({2, 5}));
  const Tensor patches = poisoned<float>({2, 1, 64, 64});
  EXPECT_REFUSED(foveal_foveate(context(), wrong.levels().data(), 2, gazes, patches, nullptr),
                 invalid, "levels[1] has shape");
  EXPECT_REFUSED(foveal_foveate(context(), images, 1, upload(Floats({3, 5})), patches, nullptr),
                 invalid, "gazes has shape [3, 5], but must have shape [2, 5] or [2, K, 5]");
  foveal_foveate_options options = defaults(foveal_foveate_options_init);
  options.patch_width = 0;
  EXPECT_REFUSED(foveal_foveate(context(), images, 1, gazes, patches, &options), invalid,
                 "patch_width is 0");
  options.mode = 2;
  EXPECT_REFUSED(foveal_foveate(context(), images, 1, gazes, patches, &options), invalid,
                 "mode is 2");
  EXPECT_TRUE(patches.is_untouched());
}

ON_EVERY_BACKEND(FoveationTest);

}  // namespace
