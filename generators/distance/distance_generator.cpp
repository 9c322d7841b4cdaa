#include "generators/common/kernel_generator.h"
#include "generators/distance/envelope.h"
#include "generators/distance/nearest.h"
#include "generators/distance/sweep.h"

namespace foveal {

// Forms: "costs" and "places". The element is that of the result.
class SweepGenerator : public KernelGenerator<SweepGenerator> {
 public:
  Input<Buffer<uint8_t, 3>> mask{"mask"};
  Input<bool> inverts{"inverts"};
  Input<int64_t> weight{"weight"};
  Output<Buffer<void, 3>> output{"output"};

  void configure() { output.set_type(element); }

  void generate() {
    make_dense(mask);
    Sweep sweep(mask, inverts, cast(element, weight), has_form("places"));
    output = sweep.output;
    make_dense(output);
    schedule_for_target(sweep);
  }
};

// Forms: "along", for dense lines, or "across"; and "places", "costs", "whole" or "real" for the
// result. Only places have a stride above 1. The element is that of the costs.
class EnvelopeGenerator : public KernelGenerator<EnvelopeGenerator> {
 public:
  Input<Buffer<void, 3>> costs{"costs"};
  Input<Buffer<int, 3>> coarse{"coarse"};
  Input<bool> has_coarse{"has_coarse"};
  Input<int> stride{"stride"};
  Input<int64_t> weight{"weight"};
  Input<double> unit{"unit"};
  Input<bool> takes_root{"takes_root"};
  Input<int> infinity_bits{"infinity_bits"};
  Output<Buffer<void, 3>> output{"output"};

  void configure() {
    costs.set_type(element);
    const std::array<Type, 4> types{Int(32), element, Int(64), Float(32)};
    output.set_type(types.at(static_cast<size_t>(result())));
  }

  void generate() {
    Envelope envelope({costs, coarse, has_coarse, stride, cast(element, weight), unit, takes_root,
                       infinity_bits, result(), on_gpu()});
    output = envelope.output;
    for (Halide::OutputImageParam buffer : std::array<Halide::OutputImageParam, 3>{
             Halide::ImageParam(costs), Halide::ImageParam(coarse), output}) {
      if (has_form("along")) buffer.dim(0).set_extent(1);
      Expr pitch = 1;
      for (int axis = 0; axis < 3; ++axis) {
        buffer.dim(axis).set_min(0).set_stride(pitch);
        if (axis > 0 || has_form("across")) pitch *= buffer.dim(axis).extent();
      }
    }
    schedule_for_target(envelope);
  }

 private:
  Envelope::Result result() const {
    if (has_form("places")) return Envelope::Result::kPlace;
    if (has_form("whole")) return Envelope::Result::kWhole;
    return has_form("real") ? Envelope::Result::kReal : Envelope::Result::kCost;
  }
};

// Form: "dense".
class NearestGenerator : public KernelGenerator<NearestGenerator> {
 public:
  Input<Buffer<void, 4>> labels{"labels"};
  Input<Buffer<int, 4>> along_x{"along_x"};
  Input<Buffer<int, 4>> along_y{"along_y"};
  Input<Buffer<int, 4>> along_z{"along_z"};
  Input<int64_t[3]> weights{"weights"};
  Input<int64_t> most_cost{"most_cost"};
  Output<Buffer<void, 4>> output{"output"};

  void configure() {
    labels.set_type(element);
    output.set_type(element);
  }

  void generate() {
    const std::array<Halide::ImageParam, 3> places{along_x, along_y, along_z};
    make_dense(labels);
    for (const Halide::ImageParam& buffer : places) make_dense(buffer);
    Nearest nearest(labels, places, {weights[0], weights[1], weights[2]}, most_cost);
    output = nearest.output;
    make_dense(output);
    schedule_for_target(nearest);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::SweepGenerator, sweep)
HALIDE_REGISTER_GENERATOR(foveal::EnvelopeGenerator, envelope)
HALIDE_REGISTER_GENERATOR(foveal::NearestGenerator, nearest)
