// Each gradient is checked against the change of a loss through the plain forward reference.
#include <numeric>

#include "tests/ops/foveate/sampling_case.h"

namespace {

class BackwardCase : public SamplingCase {
 public:
  explicit BackwardCase(const Origin& origin)
      : SamplingCase(origin, true),
        count_(static_cast<int>(level_tensors.size())),
        level_(random.between(0, count_ - 1)),
        seed_(origin.seed) {
    pyramid_options_.layout = layout;
    pyramid_options_.kind = options.kind;
    draw_gradient();
    const foveal_tensor* levels = level_tensors.data();
    foveal_spec spec{};
    EXPECT_OK(foveal_foveate_backward_gazes_query(levels, count_, gaze_tensor, &options, &spec));
    of_gazes_ = output(spec);
    EXPECT_OK(
        foveal_foveate_backward_level_query(levels, count_, gaze_tensor, level_, &options, &spec));
    of_level_ = output(spec);
    EXPECT_OK(foveal_pyramid_backward_query(levels, count_, &pyramid_options_, &spec));
    of_images_ = output(spec);
  }

  // The levels also stand for the gradients of a pyramid.
  foveal_status run(foveal_context* context) override {
    const foveal_tensor* levels = level_tensors.data();
    foveal_status status = foveal_foveate_backward_gazes(context, levels, count_, gaze_tensor,
                                                         gradient_tensor_, *of_gazes_, &options);
    if (status != FOVEAL_OK) return status;
    status = foveal_foveate_backward_level(context, levels, count_, gaze_tensor, gradient_tensor_,
                                           level_, *of_level_, &options);
    if (status != FOVEAL_OK) return status;
    return foveal_pyramid_backward(context, levels, count_, *of_images_, &pyramid_options_);
  }

 protected:
  void check_outputs() const override {
    Random picks(seed_);
    const int n = picks.between(0, images.shape[0] - 1), c = picks.between(0, images.shape[1] - 1);
    check_level(n, c);
    if (range > 1e30) return;  // Sums would pass a float's range.
    check_images(n, c);
    check_gaze(n, picks.between(0, gazes.shape[1] - 1), picks.between(0, 4));
  }

 private:
  // A pixel that the reference leaves open, as NaN, has no weight.
  static double dot(const Values& weights, const Values& values) {
    return std::inner_product(
        weights.values.begin(), weights.values.end(), values.values.begin(), 0.0, std::plus(),
        [](double weight, double value) { return weight == 0 ? 0 : weight * value; });
  }
  static double mass(const Values& weights) {
    return std::accumulate(weights.values.begin(), weights.values.end(), 0.0);
  }
  Values probe(const Shape& shape) const { return Random(seed_).noise<float>(shape).as<double>(); }

  Array<float> gaze_of(int64_t n, int64_t k) const { return gazes.at(n).at(k).as<float>(); }

  // It is 0 next to the definition's jumps.
  void draw_gradient() {
    const Shape shape{images.shape[0], gazes.shape[1], images.shape[1], options.patch_height,
                      options.patch_width};
    gradient_ = noise(shape, kFloat32);
    const int64_t pixels = shape[3] * shape[4];
    const std::vector<reference::Plane> blank(count_, reference::Plane(Shape{1, 1}));
    for (int64_t i = 0; i < shape[0] * shape[1]; ++i) {
      const reference::Plane patch =
          patch_of(blank, gaze_of(i / shape[1], i % shape[1]).values.data());
      for (int64_t j = 0; j < shape[2] * pixels; ++j) {
        if (std::isnan(patch.values[j % pixels])) gradient_.values[i * shape[2] * pixels + j] = 0;
      }
    }
    foveal_spec spec{};
    EXPECT_OK(foveal_foveate_query(level_tensors.data(), count_, gaze_tensor, &options, &spec));
    const bool is_last = rank > 2 && layout == FOVEAL_CHANNELS_LAST;
    Values laid_out = is_last ? gradient_.permuted({0, 1, 3, 4, 2}) : gradient_;
    laid_out.shape.assign(spec.shape, spec.shape + spec.ndim);
    gradient_tensor_ = dense_input(laid_out.as<long double>(), kFloat32);
  }

  void check_level(int n, int c) const {
    std::vector<reference::Plane> alone = planes_of(n, c);
    for (reference::Plane& plane : alone) std::fill(plane.values.begin(), plane.values.end(), 0);
    alone[level_] = probe(alone[level_].shape);
    double loss = 0, scale = 0;
    for (int k = 0; k < gazes.shape[1]; ++k) {
      loss += dot(gradient_.at(n).at(k).at(c), patch_of(alone, gaze_of(n, k).values.data()));
      scale += mass(gradient_.at(n).at(k).at(c));
    }
    EXPECT_NEAR(dot(alone[level_], read_planes(of_level_).at(n).at(c)), loss, 1e-5 * scale)
        << "level " << level_;
  }

  void check_images(int n, int c) const {
    const std::vector<reference::Plane> given = planes_of(n, c);
    const Values image = probe(given[0].shape);
    auto planes = reference::pyramid(image, count_);
    if (options.kind == FOVEAL_LAPLACIAN) planes = reference::laplacian(planes);
    double loss = 0;
    for (int l = 0; l < count_; ++l) loss += dot(planes[l], given[l]);
    EXPECT_NEAR(dot(image, read_planes(of_images_).at(n).at(c)), loss,
                picture_tolerance(1e-6) * static_cast<double>(image.values.size() + count_));
  }

  // The loss has kinks, so the slope need only lie between those on either side.
  void check_gaze(int n, int k, int field) const {
    const float at = gaze_of(n, k).values[field], step = 2e-7F * std::max(std::abs(at), 0.1F);
    const std::array<float, 3> places{at - step, at, at + step};
    std::array<double, 3> losses{};
    for (int c = 0; c < images.shape[1]; ++c) {
      const std::vector<reference::Plane> levels = planes_of(n, c);
      for (int i = 0; i < 3; ++i) {
        Array<float> gaze = gaze_of(n, k);
        gaze.values[field] = places[i];
        losses[i] += dot(gradient_.at(n).at(k).at(c), patch_of(levels, gaze.values.data()));
      }
    }
    const double before = (losses[1] - losses[0]) / (places[1] - places[0]);
    const double after = (losses[2] - losses[1]) / (places[2] - places[1]);
    const double bound = picture_tolerance(1e-5) * (mass(gradient_.at(n).at(k)) + 1);
    EXPECT_NEAR(of_gazes_->read_values().values[(n * gazes.shape[1] + k) * 5 + field],
                (before + after) / 2, std::abs(after - before) / 2 + bound)
        << "field " << field;
  }

  const int count_, level_;
  const uint64_t seed_;
  foveal_pyramid_options pyramid_options_ = defaults(foveal_pyramid_options_init);
  Values gradient_;  // (n, k, c, y, x)
  const foveal_tensor* gradient_tensor_ = nullptr;
  const Tensor *of_gazes_ = nullptr, *of_level_ = nullptr, *of_images_ = nullptr;
};

}  // namespace

std::unique_ptr<Case> backward_case(const Case::Origin& origin) {
  return std::make_unique<BackwardCase>(origin);
}
