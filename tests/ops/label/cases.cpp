// Cases of label and of the clean-ups.
#include <algorithm>

#include "tests/ops/label/cleanup_reference.h"
#include "tests/support/case.h"

namespace {

// An image, and one of the four ways to tell its foreground.
class ForegroundCase : public Case {
 protected:
  using Case::Case;

  Shape batch, size;
  const foveal_tensor* image = nullptr;
  Exact joining;  // (n, size...): zero in the background, and equal where pixels may join.

  template <typename Options>
  void draw(Options& options, foveal_dtype dtype, bool multivalue) {
    options.connectivity = random.among({4, 8, 4, 8, 6, 18, 26});
    for (int axis = random.between(0, 2); axis > 0; --axis) batch.push_back(side(3));
    const bool is_volume = options.connectivity != 4 && options.connectivity != 8;
    size = is_volume ? Shape{side(6), height(20), width(70)} : Shape{height(70), width(300)};
    // Now and then large enough for threads and tiles to divide it.
    if (!has_fixed_size() && random.chance(0.04)) {
      batch.resize(std::min<size_t>(batch.size(), 1));
      size = is_volume
                 ? Shape{random.between(5, 9), random.between(35, 50), random.between(260, 300)}
                 : Shape{random.between(150, 300), random.between(450, 600)};
    }
    if (!has_fixed_size() && random.chance(0.02)) size.front() = 0;
    if (!has_fixed_size() && !batch.empty() && random.chance(0.02)) batch.back() = 0;

    const long double largest = is_float(dtype) ? 1 : highest_of(dtype);
    palette_ = extremes({3}, dtype).values;
    palette_.insert(palette_.end(), {1, largest, std::max(largest - 1, 1.0L)});
    if (dtype.code == FOVEAL_INT) palette_.insert(palette_.end(), {-1, lowest_of(dtype)});
    if (is_float(dtype))
      palette_.insert(palette_.end(), {NAN, rounded_to(dtype, 0.1), -2, INFINITY, -0.0});
    std::vector<double> places(palette_.size());
    std::iota(places.begin(), places.end(), 1);
    joining = patches_of(batch + size, places).as<long double>();
    for (long double& value : joining.values)
      value = value != 0 ? palette_[static_cast<size_t>(value) - 1] : 0;
    image = input(joining, dtype);
    joining.shape = Shape{size_of(batch)} + size;
    options.multivalue = multivalue ? 1 : 0;
    if (!multivalue) cut(options, dtype);
  }

 private:
  template <typename Options>
  void cut(Options& options, foveal_dtype dtype) {
    const auto threshold = [&](foveal_dtype type) {
      const long double pixel = palette_[random.between(0, palette_.size() - 1)];
      const long double near = std::isnan(pixel) && !is_float(type) ? 0 : pixel;
      return rounded_to(type, random.among({-1.5L, 0.0L, 0.1L, 1.0L, near, near, near - 1}));
    };
    options.use_threshold = random.between(0, 1);
    options.threshold = static_cast<double>(threshold(kFloat64));
    Exact limits(batch);
    for (long double& limit : limits.values)
      limit = rounded_to(dtype == kFloat32 ? kFloat32 : kFloat64, options.threshold);
    if (random.chance(0.3)) {
      const foveal_dtype type = any_type({kFloat32, kFloat64, dtype});
      for (long double& limit : limits.values) limit = threshold(type);
      options.thresholds = input(limits, type);
    }
    const bool cuts = options.use_threshold != 0 || options.thresholds != nullptr;
    for (size_t i = 0; i < joining.values.size(); ++i) {
      long double& value = joining.values[i];
      value = (cuts ? value > limits.values[i / size_of(size)] : std::abs(value) > 0) ? 1 : 0;
    }
  }

  std::vector<long double> palette_;
};

class LabelCase : public ForegroundCase {
  using Columns = std::map<int32_t, std::vector<long double>>;

 public:
  explicit LabelCase(const Origin& origin) : ForegroundCase(origin) {
    const foveal_dtype dtype = any_type({kBool, kUint8, kUint16, kInt32, kUint32, kFloat32});
    draw(options_, dtype, !is_float(dtype) && random.chance(0.3));
    options_.compact = random.chance(0.7) ? 1 : 0;
    options_.clear_border = random.chance(0.2) ? 1 : 0;
    options_.min_area = random.among({0, 0, 1, 2, 9});
    options_.max_area = random.chance(0.3) ? random.between(9, 200) : INT64_MAX;
    options_.max_components = random.among({0, 1, 7, 300});
    if (random.chance(0.4)) {
      const foveal_dtype type = any_type({kUint8, kUint16, kFloat32, kFloat64});
      intensity_ = random.chance(0.5) ? extremes(batch + size, type)
                                      : noise(batch + size, type).as<long double>();
      options_.intensity = input(intensity_, type);
    }
    outputs_.labels = maybe(FOVEAL_OUTPUT_LABELS);
    outputs_.count = maybe(FOVEAL_OUTPUT_COUNT);
    outputs_.area = maybe(FOVEAL_OUTPUT_AREA);
    outputs_.bbox = maybe(FOVEAL_OUTPUT_BBOX);
    outputs_.centroid = maybe(FOVEAL_OUTPUT_CENTROID);
    outputs_.first = maybe(FOVEAL_OUTPUT_FIRST);
    if (options_.intensity == nullptr) return;
    outputs_.intensity_min = maybe(FOVEAL_OUTPUT_INTENSITY_MIN);
    outputs_.intensity_max = maybe(FOVEAL_OUTPUT_INTENSITY_MAX);
    outputs_.intensity_mean = maybe(FOVEAL_OUTPUT_INTENSITY_MEAN);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_label(context, image, &outputs_, &options_);
  }

 protected:
  void check_outputs() const override {
    Columns expected;
    std::vector<long double> tolerances;  // Of the means.
    for (int64_t n = 0; n < size_of(batch); ++n) add_image(n, expected, tolerances);
    for (const auto& [which, tensor] : wanted) {
      const std::vector<long double> actual = tensor->read_exact().values;
      const std::vector<long double>& right = expected[which];
      ASSERT_EQ(actual.size(), right.size()) << "output " << which;
      for (size_t i = 0; i < actual.size(); ++i) {
        const long double tolerance = which == FOVEAL_OUTPUT_INTENSITY_MEAN ? tolerances[i] : 0;
        ASSERT_LE(std::abs(actual[i] - right[i]), tolerance)
            << "element " << i << " of output " << which << " should be " << right[i];
      }
    }
  }

 private:
  const foveal_tensor* maybe(int32_t which) {
    return optional_output(foveal_label_query, image, options_, which);
  }

  void add_image(int64_t n, Columns& expected, std::vector<long double>& tolerances) const {
    const auto add = [&](int32_t which, const auto& values) {
      expected[which].insert(expected[which].end(), values.begin(), values.end());
    };
    reference::Labelling found = reference::label(
        joining.at(n), {options_.connectivity, options_.compact != 0, options_.clear_border != 0,
                        options_.min_area, options_.max_area});
    const reference::Table table(found.components, options_.max_components, size.size());
    add(FOVEAL_OUTPUT_LABELS, found.labels.values);
    add(FOVEAL_OUTPUT_COUNT, std::array{found.components.size()});
    add(FOVEAL_OUTPUT_AREA, table.area.values);
    add(FOVEAL_OUTPUT_BBOX, table.bbox.values);
    add(FOVEAL_OUTPUT_CENTROID, table.centroid.values);
    add(FOVEAL_OUTPUT_FIRST, table.first.values);
    if (options_.intensity == nullptr) return;
    found.components.resize(options_.max_components);
    for (const reference::Component& component : found.components) {
      const reference::Shade shade(component, intensity_.values.data() + n * size_of(size));
      add(FOVEAL_OUTPUT_INTENSITY_MIN, std::array{shade.lowest});
      add(FOVEAL_OUTPUT_INTENSITY_MAX, std::array{shade.highest});
      add(FOVEAL_OUTPUT_INTENSITY_MEAN, std::array{shade.mean});
      tolerances.push_back(shade.tolerance(options_.intensity->dtype));
    }
  }

  foveal_label_options options_ = defaults(foveal_label_options_init);
  foveal_label_outputs outputs_ = defaults(foveal_label_outputs_init);
  Exact intensity_;
};

class CleanupCase : public ForegroundCase {
 public:
  explicit CleanupCase(const Origin& origin)
      : ForegroundCase(origin),
        function_(random.among({foveal_remove_small, foveal_keep_largest, foveal_fill_holes})),
        amount_(random.chance(0.1) ? INT64_MAX : random.among({0, 1, 2, 5, 40})) {
    const foveal_dtype dtype = any_type({kBool, kUint8, kUint16, kInt32, kUint32, kFloat32});
    const bool may_keep_values = !is_float(dtype);
    draw(options_, dtype, may_keep_values && random.chance(0.5));
    if (function_ == foveal_fill_holes) options_.border = random.between(0, 1);
    foveal_spec spec{};
    EXPECT_OK(foveal_cleanup_query(image, &options_, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return function_(context, image, amount_, *result_, &options_);
  }

 protected:
  void check_outputs() const override {
    Exact actual = result_->read_exact();
    ASSERT_EQ(actual.shape, batch + size);
    actual.shape = joining.shape;
    for (int64_t n = 0; n < size_of(batch); ++n) {
      EXPECT_EQ(actual.at(n).values, cleaned(joining.at(n)).values);
    }
  }

 private:
  Exact cleaned(const Exact& one) const {
    const int connectivity = options_.connectivity;
    if (function_ == foveal_remove_small)
      return reference::remove_small(one, connectivity, amount_);
    if (function_ == foveal_keep_largest)
      return reference::keep_largest(one, connectivity, amount_);
    if (options_.multivalue != 0)
      return reference::fill_holes_with_values(one, connectivity, amount_, options_.border != 0);
    return reference::fill_holes(one, connectivity, amount_, options_.border != 0);
  }

  decltype(&foveal_remove_small) function_;
  int64_t amount_;
  foveal_cleanup_options options_ = defaults(foveal_cleanup_options_init);
  const Tensor* result_ = nullptr;
};

}  // namespace

std::unique_ptr<Case> label_case(const Case::Origin& origin) {
  return std::make_unique<LabelCase>(origin);
}
std::unique_ptr<Case> cleanup_case(const Case::Origin& origin) {
  return std::make_unique<CleanupCase>(origin);
}
