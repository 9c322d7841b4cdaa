#include "tests/ops/background/reference.h"
#include "tests/support/volumes_case.h"

namespace {

class BackgroundCase : public VolumesCase {
 public:
  explicit BackgroundCase(const Origin& origin) : VolumesCase(origin) {
    for (int axis = 3 - ndim; axis < 3; ++axis)
      size_.at(axis) = random.among({random.between(1, 4), random.between(4, 20), 64});
    foveal_spec spec{};
    EXPECT_OK(foveal_background_query(tensor, &size_.at(3 - ndim), ndim, &spec));
    result_ = output(spec);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_background(context, tensor, &size_.at(3 - ndim), ndim, *result_);
  }

 protected:
  void check_outputs() const override {
    SCOPED_TRACE(testing::PrintToString(size_));
    EXPECT_TRUE(result_->get()->dtype == real);
    for (int64_t n = 0; n < volumes.shape[0]; ++n) {
      EXPECT_TRUE(matches(volume_of(result_, n), reference::Background(volumes.at(n), size_).result,
                          reference::background_tolerance(volumes.at(n), real)));
    }
  }

 private:
  std::array<int64_t, 3> size_{1, 1, 1};
  const Tensor* result_;
};

}  // namespace

std::unique_ptr<Case> background_case(const Case::Origin& origin) {
  return std::make_unique<BackgroundCase>(origin);
}
