#include "tests/ops/gaussian/reference.h"
#include "tests/support/volumes_case.h"

namespace {

class GaussianCase : public VolumesCase {
 public:
  explicit GaussianCase(const Origin& origin) : VolumesCase(origin) {
    const auto draw = [&] {
      return random.among({0.0, 1.5, random.uniform(0, 2), random.uniform(2, 8), 8.0,
                           random.uniform(8, 12), random.uniform(12, 200)});
    };
    const double usual = draw();
    const bool differ = random.chance(0.4);
    for (int axis = 3 - ndim; axis < 3; ++axis) sigmas_.at(axis) = differ ? draw() : usual;
    foveal_spec spec{};
    EXPECT_OK(foveal_gaussian_query(tensor, &sigmas_.at(3 - ndim), ndim, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_gaussian(context, tensor, &sigmas_.at(3 - ndim), ndim, *result_);
  }

 protected:
  void check_outputs() const override {
    SCOPED_TRACE(testing::PrintToString(sigmas_));
    EXPECT_TRUE(result_->get()->dtype == real);
    for (int64_t n = 0; n < volumes.shape[0]; ++n) {
      const Values actual = volume_of(result_, n);
      EXPECT_TRUE(matches(actual, reference::Blurred(volumes.at(n), sigmas_).like(actual),
                          reference::gaussian_tolerance(volumes.at(n), sigmas_, real)));
    }
  }

 private:
  std::array<double, 3> sigmas_{};
  const Tensor* result_;
};

}  // namespace

std::unique_ptr<Case> gaussian_case(const Case::Origin& origin) {
  return std::make_unique<GaussianCase>(origin);
}
