#include "tests/ops/conv/reference.h"
#include "tests/ops/measure/reference.h"
#include "tests/ops/quantile/reference.h"
#include "tests/ops/spot/reference.h"
#include "tests/ops/threshold/reference.h"
#include "tests/support/images_case.h"

namespace {

// The score's last bits may differ from the reference's, so the later steps start from spot's own.
class SpotCase : public ImagesCase {
 public:
  explicit SpotCase(const Origin& origin) : ImagesCase(origin, true) {
    options_.layout = rank == 2 && random.chance(0.3) ? FOVEAL_GREY : layout;
    draw_scoring();
    draw_threshold();
    options_.connectivity = random.among({4, 8});
    options_.clear_border = random.chance(0.2) ? 1 : 0;
    options_.min_area = random.among({0, 1, 3, 9});
    options_.max_area = random.chance(0.2) ? random.between(9, 99) : INT64_MAX;
    options_.max_components = random.among({0, 2, 200});
    options_.top_k = random.among({0, 1, 2, 5});
    options_.patch_size = side(9);
    options_.extent = random.among({0.0, 0.75, 3.0});

    // The score of one channel without a blur is exact, so then the call may do without it.
    outputs_.score = maybe(FOVEAL_OUTPUT_SCORE, keeps_values() ? 0.3 : 1);
    outputs_.threshold =
        maybe(FOVEAL_OUTPUT_THRESHOLD, options_.threshold_mode > FOVEAL_THRESHOLD_OTSU ? 1 : 0.6);
    outputs_.labels = maybe(FOVEAL_OUTPUT_LABELS);
    outputs_.count = maybe(FOVEAL_OUTPUT_COUNT);
    outputs_.area = maybe(FOVEAL_OUTPUT_AREA);
    outputs_.bbox = maybe(FOVEAL_OUTPUT_BBOX);
    outputs_.centroid = maybe(FOVEAL_OUTPUT_CENTROID);
    outputs_.chosen = maybe(FOVEAL_OUTPUT_CHOSEN);
    outputs_.chosen_area = maybe(FOVEAL_OUTPUT_CHOSEN_AREA);
    outputs_.chosen_bbox = maybe(FOVEAL_OUTPUT_CHOSEN_BBOX);
    outputs_.gazes = maybe(FOVEAL_OUTPUT_GAZES);
    outputs_.patches = maybe(FOVEAL_OUTPUT_PATCHES);

    options_.split = random.among(
        {FOVEAL_SPLIT_NONE, FOVEAL_SPLIT_NONE, FOVEAL_SPLIT_SHAPE, FOVEAL_SPLIT_PEAKS});
    if (options_.split == FOVEAL_SPLIT_PEAKS) options_.depth = random.among({0.0, range / 50});
    if (options_.split == FOVEAL_SPLIT_SHAPE)
      options_.depth = random.among<double>({FOVEAL_UNSET, 0});
    if (random.chance(0.6)) return;
    outputs_.properties = &properties_;
    for (const auto& [constant, field] : reference::kColumns) {
      // Only then is the intensity known to its last bit.
      const bool is_light =
          constant >= FOVEAL_OUTPUT_INTENSITY_MIN && constant <= FOVEAL_OUTPUT_CENTROID_WEIGHTED;
      if (!is_light || keeps_mix())
        properties_.*field = maybe(FOVEAL_OUTPUT_PROPERTIES + constant, 0.3);
    }
  }

  foveal_status run(foveal_context* context) override {
    return foveal_spot(context, tensor, &outputs_, &options_);
  }

 protected:
  void check_outputs() const override {
    for (int64_t n = 0; n < images.shape[0]; ++n) {
      SCOPED_TRACE("image " + std::to_string(n));
      const auto check = [&](int32_t which, const auto& expected, double tolerance = 0) {
        if (wanted.count(which) == 0) return;
        EXPECT_TRUE(matches(of_image(which, n), expected, tolerance)) << "output " << which;
      };
      const Values blank(Shape{images.shape[2], images.shape[3]});
      const Values score =
          outputs_.score == nullptr ? expected_score(n, blank) : of_image(FOVEAL_OUTPUT_SCORE, n);
      check(FOVEAL_OUTPUT_SCORE, expected_score(n, score), score_tolerance());
      const auto [level, tolerance] = expected_threshold(score, n);
      auto threshold = static_cast<double>(rounded_to(real_, level));
      check(FOVEAL_OUTPUT_THRESHOLD, Values({}, {threshold}), tolerance);
      if (outputs_.threshold != nullptr) threshold = of_image(FOVEAL_OUTPUT_THRESHOLD, n).values[0];

      const reference::Labelling found = reference::label_above(score, threshold, options_);
      const reference::Table table(found.components, options_.max_components);
      check(FOVEAL_OUTPUT_LABELS, found.labels);
      check(FOVEAL_OUTPUT_COUNT, Array<size_t>({}, {found.components.size()}));
      check(FOVEAL_OUTPUT_AREA, table.area);
      check(FOVEAL_OUTPUT_BBOX, table.bbox);
      check(FOVEAL_OUTPUT_CENTROID, table.centroid);
      if (outputs_.properties != nullptr) check_properties(n, found.labels);

      const reference::Chosen chosen(found.components, options_);
      const reference::Table largest(chosen.components, options_.top_k);
      check(FOVEAL_OUTPUT_CHOSEN, Array<int32_t>({options_.top_k}, chosen.labels));
      check(FOVEAL_OUTPUT_CHOSEN_AREA, largest.area);
      check(FOVEAL_OUTPUT_CHOSEN_BBOX, largest.bbox);
      check(FOVEAL_OUTPUT_GAZES, chosen.gazes);
      if (outputs_.patches != nullptr && fits_float32()) check_patches(n, chosen);
    }
  }

 private:
  void draw_scoring() {
    const int64_t channels = images.shape[1];
    options_.sigma = random.among({0.0, 0.0, 1.5, random.uniform(0, 5)});
    options_.dark = random.chance(0.3) ? 1 : 0;
    const auto is_finite = [](double value) { return std::isfinite(value); };
    const bool filters =
        random.chance(0.2) && std::all_of(images.values.begin(), images.values.end(), is_finite);
    if (!filters && random.chance(0.1))
      options_.sigmas[random.between(0, 1)] = random.uniform(0, 12);
    if (!filters && random.chance(0.2)) options_.background_size[0] = random.between(3, 30);
    if (!filters && random.chance(0.2)) options_.background_sigma = random.uniform(0.1, 16);
    if (!filters && random.chance(0.8)) return;
    weights_ = Values(filters ? Shape{1, channels, side(7), side(7)} : Shape{channels});
    const foveal_dtype type = any_type({kFloat32});
    const double largest = is_float(type) ? 1.0 / weights_.values.size() : 2;
    for (double& value : weights_.values)
      value = static_cast<double>(rounded_to(type, random.uniform(-largest, largest)));
    gain_ = largest * weights_.values.size();
    (filters ? options_.weight : options_.channel_weights) = input(weights_, type);
  }

  void draw_threshold() {
    options_.threshold_mode = random.between(0, 4);
    options_.snr = random.among({0.5, 4.0});
    if (options_.threshold_mode == FOVEAL_THRESHOLD_QUANTILE)
      options_.q = random.among({0.0, 0.5, 0.8, 0.95, 1.0});
    if (options_.threshold_mode != FOVEAL_THRESHOLD_FIXED) return;
    const auto [low, high] = finite_range(images);
    const auto draw = [&, low = low, high = high] {
      return (low + random.uniform(0.4, 0.6) * (high - low)) * (1 - 2 * options_.dark);
    };
    fixed_ = Exact(batch());
    if (random.chance(0.5)) {
      const foveal_dtype type = any_type({real_});
      for (long double& value : fixed_.values) value = rounded_to(type, draw());
      options_.thresholds = input(fixed_, type);
    } else {
      options_.threshold = draw();
      std::fill(fixed_.values.begin(), fixed_.values.end(), options_.threshold);
    }
  }

  double widest_sigma() const {
    const auto along = [&](int i) {
      return options_.sigmas[i] < 0 ? options_.sigma : options_.sigmas[i];
    };
    return std::max(along(0), along(1));
  }
  bool keeps_values() const {
    return widest_sigma() == 0 && options_.background_sigma == 0 &&
           options_.background_size[0] == 0 && images.shape[1] == 1 && weights_.values.empty();
  }
  bool keeps_mix() const {
    return options_.background_size[0] == 0 && images.shape[1] == 1 &&
           options_.channel_weights == nullptr;
  }
  bool has_integers() const { return keeps_values() && !is_float(dtype); }

  double score_tolerance() const {
    if (keeps_values()) return 0;
    double share = real_ == kFloat64 ? 1e-14 : options_.weight == nullptr ? 2e-6 : 1e-5;
    if (options_.background_size[0] > 0) share += real_ == kFloat64 ? 1e-14 : 5e-6;
    if (std::max(widest_sigma(), options_.background_sigma) > 8) share += 5e-4;
    return share * gain_ * range;
  }

  const foveal_tensor* maybe(int32_t which, double chance = 0.6) {
    return optional_output(foveal_spot_query, tensor, options_, which, chance);
  }

  Values of_image(int32_t which, int64_t n) const {
    const Values all = wanted.at(which)->read_values();
    return rank == 4 ? all.at(n) : all;
  }

  Values expected_score(int64_t n, const Values& actual) const {
    Values image = images.at(n);
    if (options_.weight == nullptr)
      return reference::Scored(reference::mix_of(image, weights_.values, options_), options_)
          .like(actual);
    foveal_conv_options same = defaults(foveal_conv_options_init);
    same.padding_mode = FOVEAL_PAD_REPLICATE;
    for (const int axis : {0, 1}) {
      same.padding_before[axis] = (weights_.shape[2 + axis] - 1) / 2;
      same.padding_after[axis] = weights_.shape[2 + axis] / 2;
    }
    image.shape = Shape{1} + image.shape;
    Values score = reference::conv(image, weights_, {}, same).at(0).at(0);
    for (double& value : score.values) value *= 1 - 2 * options_.dark;
    return score;
  }

  // With its tolerance.
  std::pair<long double, double> expected_threshold(const Values& score, int64_t n) const {
    if (options_.threshold_mode == FOVEAL_THRESHOLD_FIXED) return {fixed_.values[n], 0};
    if (options_.threshold_mode == FOVEAL_THRESHOLD_QUANTILE)
      return {reference::quantile(score.values, options_.q, FOVEAL_METHOD_LINEAR, FOVEAL_NAN_OMIT),
              0};
    const auto width = options_.weight != nullptr ? weights_.shape[3]
                                                  : std::llround(std::ceil(4 * widest_sigma()));
    const reference::Threshold found({Shape{1} + score.shape, score.values},
                                     {options_.threshold_mode, real_, has_integers(), options_.snr,
                                      std::max<int64_t>(width, 8)});
    return {found.value, found.tolerance};
  }

  void check_properties(int64_t n, const Array<int32_t>& labels) const {
    Exact intensity = images.at(n).at(0).as<long double>();
    for (long double& value : intensity.values) value *= 1 - 2 * options_.dark;
    const auto objects =
        reference::measure(labels.as<long double>(), intensity, options_.max_components, {1, 1});
    for (auto column = wanted.lower_bound(FOVEAL_OUTPUT_PROPERTIES); column != wanted.end();
         ++column) {
      EXPECT_TRUE(reference::column_matches(of_image(column->first, n).as<long double>(),
                                            column->first - FOVEAL_OUTPUT_PROPERTIES, objects));
    }
  }

  void check_patches(int64_t n, const reference::Chosen& chosen) const {
    const Array<float> patches = read_planes(wanted.at(FOVEAL_OUTPUT_PATCHES)).at(n).as<float>();
    const int size = options_.patch_size;
    ASSERT_EQ(patches.shape, Shape({options_.top_k, images.shape[1], size, size}));
    for (int64_t c = 0; c < images.shape[1]; ++c) {
      Values plane = images.at(n).at(c);
      for (double& value : plane.values) value = std::isfinite(value) ? value : 0;
      const auto levels = reference::pyramid(plane, 6);
      for (int k = 0; k < options_.top_k; ++k) {
        const reference::Sampler sampler(levels, &chosen.gazes(k, 0), size, size);
        EXPECT_TRUE(matches_where_defined(
            patches.at(k).at(c), chosen.labels[k] > 0 ? sampler.patch() : Values(Shape{size, size}),
            chosen.labels[k] > 0 ? picture_tolerance(1e-5) : 0))
            << "patch " << k;
      }
    }
  }

  foveal_spot_options options_ = defaults(foveal_spot_options_init);
  foveal_spot_outputs outputs_ = defaults(foveal_spot_outputs_init);
  foveal_measure_outputs properties_ = defaults(foveal_measure_outputs_init);
  const foveal_dtype real_ = real_type(dtype);
  Values weights_;
  double gain_ = 1;  // At least the sum of the weights' magnitudes.
  Exact fixed_;
};

}  // namespace

std::unique_ptr<Case> spot_case(const Case::Origin& origin) {
  return std::make_unique<SpotCase>(origin);
}
