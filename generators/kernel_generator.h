// What all generators share: the columns of a row in schedules/variants.txt.
#pragma once

#include <Halide.h>

#include <string>

#include "generators/layout.h"
#include "schedules/knobs.h"

namespace foveal {

template <typename Derived>
class KernelGenerator : public Halide::Generator<Derived> {
 public:
  Halide::GeneratorParam<Halide::Type> element{"element", Halide::Float(32)};
  Halide::GeneratorParam<std::string> form{"form", ""};
  Halide::GeneratorParam<std::string> knobs{"knobs", ""};

 protected:
  bool on_gpu() const { return this->get_target().has_gpu_feature(); }
  bool has_form(const std::string& name) const { return form.value() == name; }
  Knobs parsed_knobs() const { return {knobs.value(), this->get_target()}; }

  // Applies one of the forms "planar" and "rgb" to an image; any other leaves its strides free.
  void constrain_image(const Halide::OutputImageParam& image) const {
    make_strided(image);
    if (has_form("planar")) Layout(image, 2).make_planar();
    if (has_form("rgb")) Layout(image, 2).make_packed(3);
  }

  // Hands the algorithm to the schedule for the target's device.
  template <typename Algorithm>
  void schedule_for_target(Algorithm& algorithm) const {
    if (on_gpu()) {
      schedule_gpu(algorithm, parsed_knobs());
    } else {
      schedule_cpu(algorithm, parsed_knobs());
    }
  }
};

}  // namespace foveal
