#include "tests/ops/distance/reference.h"
#include "tests/support/labels_case.h"

namespace {

class DistanceCase : public LabelsCase {
 public:
  explicit DistanceCase(const Origin& origin) : LabelsCase(origin) {
    const foveal_dtype dtype = any_type({kBool, kUint8, kFloat32});
    mask_ = extremes(batch + size, dtype);
    const Exact zeros = draw_labels(kUint8, 1);
    for (size_t i = 0; i < zeros.values.size(); ++i) {
      if (mask_.values[i] == 0) mask_.values[i] = 1;
      if (zeros.values[i] != 0)
        mask_.values[i] = is_float(dtype) ? random.among<long double>({0, -0.0L, NAN}) : 0;
    }
    tensor_ = input(mask_, dtype);
    options_.ndim = ndim;
    options_.squared = random.chance(0.3) ? 1 : 0;
    spacing_ = draw_spacing(options_.spacing);
    foveal_spec spec{};
    EXPECT_OK(foveal_distance_query(tensor_, &options_, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_distance(context, tensor_, *result_, &options_);
  }

 protected:
  void check_outputs() const override {
    const bool is_spaced = options_.spacing[0] != FOVEAL_UNSET,
               is_whole = options_.squared != 0 && !is_spaced;
    EXPECT_TRUE(result_->get()->dtype == (is_whole ? kInt64 : kFloat32));
    for (int64_t n = 0; n < size_of(batch); ++n) {
      const Exact actual = entry(result_->read_exact(), n);
      const Exact expected = options_.squared != 0
                                 ? reference::squared_distances(entry(mask_, n), spacing_)
                                 : reference::distances(entry(mask_, n), spacing_);
      for (size_t i = 0; i < actual.values.size(); ++i) {
        const long double right =
            is_whole ? std::min<long double>(expected.values[i], INT64_MAX) : expected.values[i];
        if (actual.values[i] == right) continue;
        ASSERT_LT(std::abs(actual.values[i] - right), is_spaced ? 0x1p-23 * right : 0)
            << "pixel " << i << " of " << right;
      }
    }
  }

 private:
  foveal_distance_options options_ = defaults(foveal_distance_options_init);
  Exact mask_;
  std::vector<double> spacing_;
  const foveal_tensor* tensor_;
  const Tensor* result_;
};

class ExpandCase : public LabelsCase {
 public:
  explicit ExpandCase(const Origin& origin) : LabelsCase(origin) {
    const foveal_dtype dtype = integer_type();
    labels_ = draw_labels(dtype, 50);
    tensor_ = input(labels_, dtype);
    options_.ndim = ndim;
    spacing_ = draw_spacing(options_.spacing);
    const bool is_plain = options_.spacing[0] == FOVEAL_UNSET;
    distance_ = spacing_[0] *
                random.among<double>({0, INFINITY, random.uniform(0, 4), random.uniform(0, 40),
                                      is_plain ? std::sqrt(random.between(1, 30)) : 0.5});
    foveal_spec spec{};
    EXPECT_OK(foveal_expand_query(tensor_, &options_, &spec));
    EXPECT_TRUE(spec.dtype == dtype);
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_expand(context, tensor_, distance_, *result_, &options_);
  }

 protected:
  void check_outputs() const override {
    for (int64_t n = 0; n < size_of(batch); ++n) {
      EXPECT_EQ(entry(result_->read_exact(), n).values,
                reference::expand(entry(labels_, n), distance_, spacing_).values);
    }
  }

 private:
  foveal_expand_options options_ = defaults(foveal_expand_options_init);
  Exact labels_;
  std::vector<double> spacing_;
  double distance_;
  const foveal_tensor* tensor_;
  const Tensor* result_;
};

}  // namespace

std::unique_ptr<Case> distance_case(const Case::Origin& origin) {
  return std::make_unique<DistanceCase>(origin);
}
std::unique_ptr<Case> expand_case(const Case::Origin& origin) {
  return std::make_unique<ExpandCase>(origin);
}
