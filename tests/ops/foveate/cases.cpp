// Cases of pyramid and foveate.
#include "tests/ops/foveate/sampling_case.h"

namespace {

class PyramidCase : public ImagesCase {
 public:
  explicit PyramidCase(const Origin& origin) : ImagesCase(origin) {
    options_.layout = layout;
    options_.kind = random.between(0, 1);
    results_.resize(random.between(1, FOVEAL_MAX_LEVELS));
    levels_.resize(results_.size());
    for (size_t level = options_.kind == FOVEAL_GAUSSIAN ? 1 : 0; level < levels_.size(); ++level) {
      foveal_spec spec{};
      EXPECT_OK(foveal_pyramid_query(tensor, &options_, level, &spec));
      results_[level] = output(spec);
      levels_[level] = *results_[level]->get();
    }
  }

  foveal_status run(foveal_context* context) override {
    return foveal_pyramid(context, tensor, levels_.data(), levels_.size(), &options_);
  }

 protected:
  void check_outputs() const override {
    if (!fits_float32()) return;
    std::vector<Values> actual(results_.size());
    for (size_t level = 0; level < results_.size(); ++level) {
      if (results_[level] != nullptr) actual[level] = read_planes(results_[level]);
    }
    for (int64_t n = 0; n < images.shape[0]; ++n) {
      for (int64_t c = 0; c < images.shape[1]; ++c) {
        auto expected = reference::pyramid(images.at(n).at(c), levels_.size());
        if (options_.kind == FOVEAL_LAPLACIAN) expected = reference::laplacian(expected);
        for (size_t level = 0; level < results_.size(); ++level) {
          if (results_[level] == nullptr) continue;
          ASSERT_TRUE(matches(actual[level].at(n).at(c), expected[level], picture_tolerance(1e-6)))
              << "level " << level;
        }
      }
    }
  }

 private:
  foveal_pyramid_options options_ = defaults(foveal_pyramid_options_init);
  std::vector<const Tensor*> results_;
  std::vector<foveal_tensor> levels_;
};

class FoveateCase : public SamplingCase {
 public:
  explicit FoveateCase(const Origin& origin) : SamplingCase(origin) {
    foveal_spec spec{};
    EXPECT_OK(foveal_foveate_query(level_tensors.data(), level_tensors.size(), gaze_tensor,
                                   &options, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_foveate(context, level_tensors.data(), level_tensors.size(), gaze_tensor,
                          *result_, &options);
  }

 protected:
  void check_outputs() const override {
    if (!fits_float32()) return;
    Array<float> actual = read_planes(result_).as<float>();
    if (actual.shape.size() == 4) actual.shape.insert(actual.shape.begin() + 1, 1);
    ASSERT_EQ(actual.shape, Shape({images.shape[0], gazes.shape[1], images.shape[1],
                                   options.patch_height, options.patch_width}));
    const Array<float> floats = gazes.as<float>();
    for (int64_t i = 0; i < images.shape[0] * images.shape[1]; ++i) {
      const int64_t n = i / images.shape[1];
      const int64_t c = i % images.shape[1];
      const std::vector<reference::Plane> levels = planes_of(n, c);
      for (int64_t k = 0; k < gazes.shape[1]; ++k) {
        EXPECT_TRUE(matches_where_defined(
            actual.at(n).at(k).at(c), patch_of(levels, &floats(n, k, 0)), picture_tolerance(1e-5)))
            << "image " << n << ", gaze " << k << ", channel " << c;
      }
    }
  }

 private:
  const Tensor* result_ = nullptr;
};

}  // namespace

std::unique_ptr<Case> pyramid_case(const Case::Origin& origin) {
  return std::make_unique<PyramidCase>(origin);
}
std::unique_ptr<Case> foveate_case(const Case::Origin& origin) {
  return std::make_unique<FoveateCase>(origin);
}
