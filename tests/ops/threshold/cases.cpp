#include "tests/ops/threshold/reference.h"
#include "tests/support/volumes_case.h"

namespace {

class ThresholdCase : public VolumesCase {
 public:
  explicit ThresholdCase(const Origin& origin) : VolumesCase(origin) {
    options_.ndim = ndim;
    options_.method = random.between(FOVEAL_THRESHOLD_OTSU, FOVEAL_THRESHOLD_NOISE);
    options_.snr = random.among({0.0, 1.5, 4.0});
    foveal_spec spec{};
    EXPECT_OK(foveal_threshold_query(tensor, &options_, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_threshold(context, tensor, *result_, &options_);
  }

 protected:
  void check_outputs() const override {
    const Values found = result_->read_values();
    EXPECT_TRUE(result_->get()->dtype == real);
    ASSERT_EQ(found.shape, batch);
    for (int64_t n = 0; n < volumes.shape[0]; ++n) {
      const reference::Threshold expected(volumes.at(n),
                                          {options_.method, real, !is_float(dtype), options_.snr});
      EXPECT_TRUE(matches(Values({}, {found.values[n]}),
                          Exact({}, {rounded_to(real, expected.value)}),
                          static_cast<double>(expected.tolerance)))
          << "method " << options_.method;
    }
  }

 private:
  foveal_threshold_options options_ = defaults(foveal_threshold_options_init);
  const Tensor* result_;
};

}  // namespace

std::unique_ptr<Case> threshold_case(const Case::Origin& origin) {
  return std::make_unique<ThresholdCase>(origin);
}
