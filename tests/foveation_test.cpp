#include "tests/reference/foveation.h"

#include "tests/support/backend.h"

namespace {

using Floats = Array<float>;

// Images are (n, c, y, x) here, and are uploaded in the layout of the moment.
class FoveationTest : public BackendTest {
 protected:
  int32_t layout = FOVEAL_CHANNELS_FIRST;

  struct Pyramid {
    std::vector<Tensor> tensors;

    std::vector<foveal_tensor> levels() const {
      std::vector<foveal_tensor> views;
      views.reserve(tensors.size());
      for (const Tensor& tensor : tensors) views.push_back(*tensor.get());
      return views;
    }
  };

  bool last() const { return layout == FOVEAL_CHANNELS_LAST; }

  template <typename Element>
  Pyramid build(const Array<Element>& images, int count) {
    return build(upload(last() ? images.permuted({0, 2, 3, 1}) : images, 1), count);
  }

  Pyramid build(const Tensor& images, int count) {
    foveal_pyramid_options options = defaults(foveal_pyramid_options_init);
    options.layout = layout;
    Pyramid pyramid{{images}};
    for (int level = 1; level < count; ++level) {
      foveal_spec spec{};
      EXPECT_OK(foveal_pyramid_query(images, &options, level, &spec));
      pyramid.tensors.push_back(poisoned(spec));
    }
    EXPECT_OK(foveal_pyramid(context(), images, pyramid.levels().data(), count, &options));
    return pyramid;
  }

  Floats sample(const Pyramid& pyramid, const Floats& gazes, int height, int width) {
    foveal_foveate_options options = defaults(foveal_foveate_options_init);
    options.layout = layout;
    options.patch_height = height;
    options.patch_width = width;
    const std::vector<foveal_tensor> levels = pyramid.levels();
    const auto count = static_cast<int32_t>(levels.size());
    const Tensor tensor = upload(gazes);
    foveal_spec spec{};
    EXPECT_OK(foveal_foveate_query(levels.data(), count, tensor, &options, &spec));
    const Tensor patches = poisoned(spec);
    EXPECT_OK(foveal_foveate(context(), levels.data(), count, tensor, patches, &options));
    return patches.read<float>();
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
    for (int level = 1; level < count; ++level) {
      const Floats read = pyramid.tensors[level].read<float>();
      const Floats planes = last() ? read.permuted({0, 3, 1, 2}) : read;
      for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
        const auto plane = images.at(i / shape[1]).at(i % shape[1]).template as<double>();
        ASSERT_TRUE(matches(planes.at(i / shape[1]).at(i % shape[1]),
                            reference::pyramid(plane, level + 1).back(),
                            1e-6 * range_of<Element>()))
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
      const auto levels = reference::pyramid(images.at(n).at(c).template as<double>(), count);
      for (int64_t k = 0; k < gazes.shape[1]; ++k) {
        const reference::Sampler sampler(levels, &gazes(n, k, 0), height, width);
        EXPECT_LT(reference::patch_error(patches.at(n).at(k).at(c), sampler.patch()),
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
  for_each_variant("pyramid", [&] {
    for (layout = 0; layout < 2; ++layout) {
      for (const int channels : {1, 3, 4}) {
        check_pyramid<uint8_t>({2, channels, 37, 150}, 3);
        check_pyramid<float>({2, channels, 37, 150}, 3);
      }
    }
  });
}

TEST_P(FoveationTest, PyramidMatchesReferenceAtEverySmallSize) {
  for (const auto& [height, width] : tail_sizes()) {
    layout = height / 2 % 2;
    check_pyramid<uint8_t>({1, 3, height, width}, 3);
    check_pyramid<float>({1, 1 + height % 3, height, width}, 2);
  }
  check_pyramid<uint16_t>({1, 2, 31, 27}, 8);
}

TEST_P(FoveationTest, PyramidFollowsStrides) {
  const Floats image = Random(1).noise<float>({20, 33});
  const Floats reversed(image.shape, {image.values.rbegin(), image.values.rend()});
  const Pyramid pyramid = build(upload(reversed).view({20, 33}, {-33, -1}, 20 * 33 - 1), 2);
  EXPECT_TRUE(matches(pyramid.tensors[1].read<float>(),
                      reference::pyramid(image.as<double>(), 2).back(), 1e-6));
}

TEST_P(FoveationTest, EverySamplingVariantMatchesReference) {
  for_each_variant("foveate", [&] {
    for (layout = 0; layout < 2; ++layout) {
      check_patches<uint8_t>({2, 3, 40, 50}, 6, random_gazes(2, 2, layout), 9, 18);
      check_patches<float>({1, 3, 41, 53}, 3, random_gazes(1, 3, 2 + layout), 11, 7);
    }
  });
}

TEST_P(FoveationTest, SamplingMatchesReferenceAtEveryDepthAndSmallSize) {
  for (const auto& [height, width] : tail_sizes()) {
    check_patches<float>({1, 1, width, height}, 1 + height % 8, random_gazes(1, 1, height), height,
                         width);
  }
  check_patches<uint16_t>({1, 2, 40, 50}, 4, random_gazes(1, 2, 1), 8, 8);
}

TEST_P(FoveationTest, SamplesMoreGazesThanOneLaunchTakes) {
  check_patches<float>({2, 1, 40, 50}, 2, random_gazes(2, 12000, 1), 1, 3);
}

TEST_P(FoveationTest, ExtremeGazesStayInsideThePyramid) {
  const Floats gazes({1, 5, 5},
                     {3e38F, -3e38F, 5,  8,  1,      20,    20, -1,    0, -7, 20, 20,  3e38F,
                      3e38F, 3e38F,  20, 20, 1e-40F, 3e38F, 1,  -1e9F, 7, 4,  6,  0.5F});
  check_patches<float>({1, 1, 40, 50}, 4, gazes, 6, 6);
}

TEST_P(FoveationTest, AGazeThatIsNotFiniteGivesNanAndHarmsNoOther) {
  const Pyramid pyramid = build(upload(Floats({1, 1}, {7})), 3);
  for (int field = 0; field < 5; ++field) {
    Floats gazes({2, 5}, {0.5F, 0.5F, 2, 3, 1, 0.5F, 0.5F, 2, 3, 1});
    gazes(0, field) = field % 2 == 0 ? NAN : -INFINITY;
    const Floats patches = sample(pyramid, gazes, 4, 4);
    EXPECT_THAT(patches.at(0).values, testing::Each(testing::IsNan()));
    EXPECT_THAT(patches.at(1).values, testing::Each(testing::FloatEq(7)));
  }
}

TEST_P(FoveationTest, PixelCentresLieAtHalves) {
  Floats ramp({64, 64});
  for (size_t i = 0; i < ramp.values.size(); ++i) ramp.values[i] = static_cast<float>(i % 64);
  EXPECT_TRUE(matches(sample(build(upload(ramp), 1), {{5}, {32, 32, 1, 1, 1}}, 1, 1),
                      Floats({1, 1}, {31.5F}), 1e-5));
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
  EXPECT_REFUSED(foveal_pyramid(context(), images, images, 1, &laplacian), FOVEAL_UNSUPPORTED,
                 "Laplacian");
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
  options.mode = FOVEAL_PATCHED;
  EXPECT_REFUSED(foveal_foveate(context(), images, 1, gazes, patches, &options), FOVEAL_UNSUPPORTED,
                 "patched");
  EXPECT_TRUE(patches.is_untouched());
}

ON_EVERY_BACKEND(FoveationTest);

}  // namespace
