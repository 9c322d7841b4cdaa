#include "tests/ops/watershed/reference.h"
#include "tests/support/labels_case.h"

namespace {

class WatershedCase : public LabelsCase {
 public:
  explicit WatershedCase(const Origin& origin) : LabelsCase(origin) {
    const foveal_dtype dtype = any_type({kFloat32, kUint8});
    draw_image(dtype);
    spoil(image_, dtype);
    tensor_ = input(image_, dtype);
    options_.connectivity = ndim == 2 ? random.among({4, 8}) : random.among({6, 18, 26});
    if (random.chance(0.4)) {
      const foveal_dtype type = any_type({kBool});
      mask_ = patches_of(batch + size, {1}).as<long double>();
      spoil(mask_, type);
      options_.mask = input(mask_, type);
    }
    if (random.chance(0.3)) {
      const foveal_dtype type = kEveryType.at(random.between(1, 8));
      markers_ = draw_labels(type, 5);
      const double share = random.among({1.0, 0.02});
      for (long double& marker : markers_.values) marker = random.chance(share) ? marker : 0;
      options_.markers = input(markers_, type);
    } else {
      // A difference of two pixels is a depth at which some rise is exactly as deep.
      const auto any = [&] { return image_.values[random.between(0, image_.values.size() - 1)]; };
      const long double one = any();
      const auto difference = static_cast<double>(std::abs(one - any()));
      options_.depth =
          random.among<double>({0, INFINITY, difference, difference / 4, difference / 4});
      if (std::isnan(options_.depth)) options_.depth = 1;
      outputs_.count =
          optional_output(foveal_watershed_query, tensor_, options_, FOVEAL_OUTPUT_COUNT);
    }
    outputs_.labels =
        optional_output(foveal_watershed_query, tensor_, options_, FOVEAL_OUTPUT_LABELS, 0.9);
  }

  foveal_status run(foveal_context* context) override {
    return foveal_watershed(context, tensor_, &outputs_, &options_);
  }

 protected:
  void check_outputs() const override {
    for (int64_t n = 0; n < size_of(batch); ++n) {
      const auto own = [&](const Exact& all) { return all.values.empty() ? all : entry(all, n); };
      const reference::Watershed expected(own(image_), own(mask_), own(markers_),
                                          options_.connectivity, options_.depth);
      if (outputs_.labels != nullptr) {
        EXPECT_EQ(own(wanted.at(FOVEAL_OUTPUT_LABELS)->read_exact()).values,
                  expected.labels.values);
      }
      if (outputs_.count != nullptr) {
        EXPECT_EQ(wanted.at(FOVEAL_OUTPUT_COUNT)->read_exact().values[n], expected.count);
      }
    }
  }

 private:
  // Noise, extreme values, plateaus or hills.
  void draw_image(foveal_dtype dtype) {
    const int kind = random.between(0, 3);
    image_ = kind == 0   ? noise(batch + size, dtype).as<long double>()
             : kind == 1 ? extremes(batch + size, dtype)
                         : draw_labels(kBool, 1);
    if (kind != 3) return;
    const double across = random.uniform(0, 0.5), down = random.uniform(0, 0.5),
                 height = random.among({2, 50});
    for (int64_t i = 0; i < size_of(image_.shape); ++i) {
      const int64_t row = i / size.back();
      image_.values[i] +=
          height * (1 + std::sin(across * (i % size.back())) * std::cos(down * row));
      image_.values[i] = rounded_to(dtype, image_.values[i]);
    }
  }

  foveal_watershed_options options_ = defaults(foveal_watershed_options_init);
  foveal_regions_outputs outputs_ = defaults(foveal_regions_outputs_init);
  Exact image_, mask_, markers_;
  const foveal_tensor* tensor_;
};

}  // namespace

std::unique_ptr<Case> watershed_case(const Case::Origin& origin) {
  return std::make_unique<WatershedCase>(origin);
}
