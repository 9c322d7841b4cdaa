#include "tests/ops/measure/reference.h"
#include "tests/support/labels_case.h"

namespace {

class MeasureCase : public LabelsCase {
 public:
  explicit MeasureCase(const Origin& origin) : LabelsCase(origin) {
    const foveal_dtype dtype = integer_type();
    const int most = random.among({1, 3, 40, 300});
    labels_ = draw_labels(dtype, most);
    tensor_ = input(labels_, dtype);
    options_.ndim = ndim;
    options_.max_label = random.among({most, most + 2, most / 2});
    spacing_ = draw_spacing(options_.spacing);
    if (random.chance(0.8)) {
      const foveal_dtype type = any_type({kFloat32, kUint16});
      intensity_ = random.chance(0.5) ? extremes(batch + size, type)
                                      : noise(batch + size, type).as<long double>();
      spoil(intensity_, type);
      options_.intensity = input(intensity_, type);
    }
    const double share = random.among({0.1, 0.5, 1.0});
    for (const auto& [constant, field] : reference::kColumns) {
      if (applies(constant))
        outputs_.*field = optional_output(foveal_measure_query, tensor_, options_, constant, share);
    }
    outputs_.largest =
        optional_output(foveal_measure_query, tensor_, options_, FOVEAL_OUTPUT_LARGEST);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_measure(context, tensor_, &outputs_, &options_);
  }

 protected:
  void check_outputs() const override {
    for (int64_t n = 0; n < size_of(batch); ++n) {
      const Exact labels = entry(labels_, n);
      const auto objects =
          reference::measure(labels, intensity_.values.empty() ? Exact() : entry(intensity_, n),
                             options_.max_label, spacing_);
      for (const auto& [constant, result] : wanted) {
        const Exact actual = entry(result->read_exact(), n);
        if (constant == FOVEAL_OUTPUT_LARGEST) {
          EXPECT_EQ(
              actual.values[0],
              std::clamp<long double>(*std::max_element(labels.values.begin(), labels.values.end()),
                                      0, INT32_MAX));
        } else {
          EXPECT_TRUE(reference::column_matches(actual, constant, objects));
        }
      }
    }
  }

 private:
  bool applies(int32_t column) const {
    if (column == FOVEAL_OUTPUT_PERIMETER_CROFTON && spacing_[0] != spacing_[1]) return false;
    if (column >= FOVEAL_OUTPUT_ECCENTRICITY) return ndim == 2;
    return options_.intensity != nullptr || column < FOVEAL_OUTPUT_INTENSITY_MIN ||
           column > FOVEAL_OUTPUT_CENTROID_WEIGHTED;
  }

  foveal_measure_options options_ = defaults(foveal_measure_options_init);
  foveal_measure_outputs outputs_ = defaults(foveal_measure_outputs_init);
  Exact labels_, intensity_;
  std::vector<double> spacing_;
  const foveal_tensor* tensor_;
};

}  // namespace

std::unique_ptr<Case> measure_case(const Case::Origin& origin) {
  return std::make_unique<MeasureCase>(origin);
}
