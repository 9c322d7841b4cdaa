// What all generators share: the columns of a row in an operation's variants.txt.
#pragma once

#include <Halide.h>

#include <optional>
#include <string>

#include "generators/common/knobs.h"
#include "generators/common/layout.h"

namespace foveal {

// Defined with the lowering passes.
void add_common_passes(Halide::Pipeline pipeline, bool has_gpu_schedule);

// Halide's own parameter has no name for bfloat16.
struct ElementParam : Halide::GeneratorParam<Halide::Type> {
  using GeneratorParam::GeneratorParam;

  void set_from_string(const std::string& text) override {
    if (text == "bfloat16") return set(Halide::BFloat(16));
    GeneratorParam::set_from_string(text);
  }
};

template <typename Derived>
class KernelGenerator : public Halide::Generator<Derived> {
 public:
  ElementParam element{"element", Halide::Float(32)};
  Halide::GeneratorParam<std::string> tags{"tags", ""};  // All that the kernel's forms may have.
  Halide::GeneratorParam<std::string> form{"form", ""};
  Halide::GeneratorParam<std::string> knobs{"knobs", ""};
  // What is known when generating, like "input.extent.0:56,input.stride.0:1,stride_0:2".
  Halide::GeneratorParam<std::string> fixed{"fixed", ""};

 protected:
  bool on_gpu() const { return this->get_target().has_gpu_feature(); }
  bool has_form(const std::string& tag) const { return parsed_knobs().has(tag); }
  const Knobs& parsed_knobs() const {
    const int lanes = this->natural_vector_size(Halide::Float(32));
    return parsed_ ? *parsed_ : parsed_.emplace(tags.value(), form.value(), knobs.value(), lanes);
  }

  // Applies one of the forms "planar" and "rgb" to an image; any other leaves its strides free.
  void constrain_image(const Halide::OutputImageParam& image) const {
    make_strided(image);
    if (has_form("planar")) Layout(image, 2).make_planar();
    if (has_form("rgb")) Layout(image, 2).make_packed(3);
  }

  // A scalar input, or its value if that is fixed.
  Halide::Expr known(const std::string& name, const Halide::Expr& input) const {
    const auto values = parse_numbers(fixed.value());
    const auto found = values.find(name);
    if (found != values.end()) return Halide::cast(input.type(), found->second);
    // Autoschedulers want a guess at every value, and what is left open hardly moves the cost.
    Halide::Parameter parameter = input.as<Halide::Internal::Variable>()->param;
    parameter.set_estimate(Halide::Internal::make_one(input.type()));
    return input;
  }

  // Applies a buffer's fixed extents and strides. Call it after the form's constraints.
  void fix(const std::string& name, Halide::OutputImageParam buffer) const {
    const auto values = parse_numbers(fixed.value());
    for (int axis = 0; axis < buffer.dimensions(); ++axis) {
      const auto extent = values.find(name + ".extent." + std::to_string(axis));
      const auto stride = values.find(name + ".stride." + std::to_string(axis));
      if (extent != values.end())
        buffer.dim(axis).set_extent(extent->second).set_estimate(0, extent->second);
      if (stride != values.end()) buffer.dim(axis).set_stride(stride->second);
    }
  }

  // Hands the algorithm to schedule_cpu or schedule_gpu, which are declared beside it.
  template <typename Algorithm, typename... Hints>
  void schedule_for_target(Algorithm& algorithm, const Hints&... hints) {
    if (this->using_autoscheduler()) {
      add_common_passes(this->get_pipeline(), false);
    } else if (on_gpu()) {
      schedule_for_gpu(algorithm, hints...);
    } else {
      schedule_for_cpu(algorithm, hints...);
    }
  }

  // For an algorithm that only one device has.
  template <typename Algorithm, typename... Hints>
  void schedule_for_cpu(Algorithm& algorithm, const Hints&... hints) {
    add_common_passes(this->get_pipeline(), false);
    schedule_cpu(algorithm, hints..., parsed_knobs());
    parsed_knobs().check_all_read();
  }

  template <typename Algorithm, typename... Hints>
  void schedule_for_gpu(Algorithm& algorithm, const Hints&... hints) {
    add_common_passes(this->get_pipeline(), true);
    schedule_gpu(algorithm, hints..., parsed_knobs());
    parsed_knobs().check_all_read();
  }

 private:
  mutable std::optional<Knobs> parsed_;  // Parameters are set only after construction.
};

}  // namespace foveal
