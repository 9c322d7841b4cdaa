// Each gradient is checked against the change of a loss through the plain forward reference.
#include <numeric>

#include "tests/ops/foveate/fixture.h"
#include "tests/ops/foveate/reference.h"

namespace {

class BackwardTest : public FoveationFixture {
 protected:
  static constexpr int kLevels = 3, kHeight = 5, kWidth = 9;
  const Floats image = Random(1).noise<float>({1, 1, 23, 30});
  const Floats of_patch = Random(2).noise<float>({1, 1, kHeight, kWidth});

  template <typename Values>
  static double dot(const Floats& one, const Values& other) {
    return std::inner_product(one.values.begin(), one.values.end(), other.values.begin(), 0.0);
  }

  std::vector<reference::Plane> planes_of(const Floats& images) const {
    const auto levels = reference::pyramid(images.at(0).at(0).as<double>(), kLevels);
    return kind == FOVEAL_LAPLACIAN ? reference::laplacian(levels) : levels;
  }

  double loss(const std::vector<reference::Plane>& planes, const Floats& gaze) const {
    const reference::Sampler sampler(planes, gaze.values.data(), kHeight, kWidth,
                                     kind == FOVEAL_LAPLACIAN);
    return dot(of_patch, mode == FOVEAL_WARPED ? sampler.patch() : sampler.patched());
  }

  // Variants differ in how many channels and gazes they take, so the same ones are repeated.
  int channels = 1, copies = 1;

  static Floats repeated(const Floats& part, const Shape& shape) {
    Floats whole(shape);
    for (size_t i = 0; i < whole.values.size(); ++i)
      whole.values[i] = part.values[i % part.values.size()];
    return whole;
  }
  Pyramid build_channels() { return build(repeated(image, {1, channels, 23, 30}), kLevels); }
  Tensor upload_gazes() { return upload(repeated(some_gaze(), {1, copies, 5})); }
  Tensor upload_gradient() {
    return upload(repeated(of_patch, {1, copies, channels, kHeight, kWidth}));
  }

  static Floats some_gaze() {
    Floats gaze({1, 5});
    gaze.values = {24.3F, 4.6F, 7, 10, 0.8F};
    return gaze;
  }

  foveal_foveate_options options() const {
    foveal_foveate_options chosen = defaults(foveal_foveate_options_init);
    chosen.kind = kind;
    chosen.mode = mode;
    chosen.patch_height = kHeight;
    chosen.patch_width = kWidth;
    return chosen;
  }

  void for_each_sampler(const char* kernel, const std::function<void()>& body) {
    for_each_variant(kernel, [&](const std::string& form) {
      mode = form.rfind("patched", 0) == 0 ? FOVEAL_PATCHED : FOVEAL_WARPED;
      channels = form.find("triples") == std::string::npos ? 1 : 3;
      copies = swept_variant().find("float64") == std::string::npos ? 1 : 9000;
      for (kind = 0; kind < 2; ++kind) body();
    });
  }
};

TEST_P(BackwardTest, GazesMatchDifferences) {
  for_each_sampler("gaze_gradient", [&] {
    const Pyramid pyramid = build_channels();
    const Tensor gaze = upload_gazes();
    const foveal_foveate_options chosen = options();
    foveal_spec spec{};
    ASSERT_OK(foveal_foveate_backward_gazes_query(pyramid.levels().data(), kLevels, gaze, &chosen,
                                                  &spec));
    const Tensor result = poisoned(spec);
    ASSERT_OK(foveal_foveate_backward_gazes(context(), pyramid.levels().data(), kLevels, gaze,
                                            upload_gradient(), result, &chosen));
    for (int field = 0; field < 5; ++field) {
      Floats less = some_gaze(), more = some_gaze();
      less.values[field] -= 1e-5F;
      more.values[field] += 1e-5F;
      const double rise = loss(planes_of(image), more) - loss(planes_of(image), less);
      EXPECT_NEAR(result.read<float>().values[field] / channels,
                  rise / (more.values[field] - less.values[field]), 1e-4)
          << "field " << field;
    }
  });
}

TEST_P(BackwardTest, LevelsAreTheTransposeOfSampling) {
  for_each_sampler("level_gradient", [&] {
    const Pyramid pyramid = build_channels();
    const Tensor gaze = upload_gazes();
    const foveal_foveate_options chosen = options();
    for (int level = 0; level < kLevels; ++level) {
      foveal_spec spec{};
      ASSERT_OK(foveal_foveate_backward_level_query(pyramid.levels().data(), kLevels, gaze, level,
                                                    &chosen, &spec));
      const Tensor result = poisoned(spec);
      ASSERT_OK(foveal_foveate_backward_level(context(), pyramid.levels().data(), kLevels, gaze,
                                              upload_gradient(), level, result, &chosen));
      std::vector<reference::Plane> alone = planes_of(image);
      for (int other = 0; other < kLevels; ++other) {
        if (other != level) std::fill(alone[other].values.begin(), alone[other].values.end(), 0);
      }
      EXPECT_NEAR(dot(result.read<float>().at(0).at(channels - 1), alone[level]) / copies,
                  loss(alone, some_gaze()), 1e-4);
    }
  });
}

TEST_P(BackwardTest, ImagesAreTheTransposeOfThePyramid) {
  for_each_variant("pyramid_gradient", [&] {
    for (kind = 0; kind < 2; ++kind) {
      Pyramid gradients;
      double wanted = 0;
      for (const reference::Plane& plane : planes_of(image)) {
        const Floats own = Random(3).noise<float>({1, 1, plane.shape[0], plane.shape[1]});
        gradients.tensors.push_back(upload(own));
        wanted += dot(own, plane);
      }
      foveal_pyramid_options chosen = defaults(foveal_pyramid_options_init);
      chosen.kind = kind;
      foveal_spec spec{};
      ASSERT_OK(foveal_pyramid_backward_query(gradients.levels().data(), kLevels, &chosen, &spec));
      const Tensor result = poisoned(spec);
      ASSERT_OK(
          foveal_pyramid_backward(context(), gradients.levels().data(), kLevels, result, &chosen));
      EXPECT_NEAR(dot(result.read<float>(), image), wanted, 1e-4);
    }
  });
}

TEST_P(BackwardTest, RefusesAnotherShapeOrLevel) {
  const Pyramid pyramid = build(image, kLevels);
  const Tensor gaze = upload(some_gaze()), result = upload(image);
  const foveal_foveate_options chosen = options();
  const auto run = [&](const Floats& gradient, int level) {
    return foveal_foveate_backward_level(context(), pyramid.levels().data(), kLevels, gaze,
                                         upload(gradient), level, result, &chosen);
  };
  EXPECT_REFUSED(run(image, 0), FOVEAL_INVALID_ARGUMENT, "gradient has shape");
  EXPECT_REFUSED(run(of_patch, kLevels), FOVEAL_INVALID_ARGUMENT, "level is 3");
  foveal_foveate_options huge = chosen;
  huge.patch_height = huge.patch_width = 8193;
  foveal_spec spec{};
  EXPECT_REFUSED(
      foveal_foveate_backward_level_query(pyramid.levels().data(), kLevels, gaze, 0, &huge, &spec),
      FOVEAL_INVALID_ARGUMENT, "at most 67108864 pixels");
}

ON_EVERY_BACKEND(BackwardTest);

}  // namespace
