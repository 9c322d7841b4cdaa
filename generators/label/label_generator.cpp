#include "generators/common/kernel_generator.h"
#include "generators/label/label.h"

namespace foveal {

// Forms, all with dense rows: "rows"; "packing", where the GPU's stage packs the mask itself; and
// "values", where only equal values join. A uint64 image
// stands for any type of 64 bits, and so do its thresholds: the codes give their kinds. Other
// images have thresholds of a float type that holds all their values.
class LabelGenerator : public KernelGenerator<LabelGenerator> {
 public:
  Input<Buffer<void, 3>> image{"image"};
  Input<bool> use_threshold{"use_threshold"};
  Input<bool> per_image{"per_image"};
  Input<double> threshold{"threshold"};
  Input<Buffer<void, 1>> thresholds{"thresholds"};
  Input<int> image_code{"image_code"};
  Input<int> threshold_code{"threshold_code"};
  Input<bool> invert{"invert"};
  Input<int> slice_rows{"slice_rows"};
  Input<void*> job{"job"};
  Output<Buffer<int, 1>> count{"count"};

  void configure() {
    const Type type = element;
    image.set_type(type);
    thresholds.set_type(type.bits() == 64 ? type : Float(Float(32).can_represent(type) ? 32 : 64));
  }

  void generate() {
    make_strided(image);
    make_strided(thresholds);
    image.dim(0).set_stride(1);
    if (has_form("packing")) return call_stage();
    Func chosen("chosen_threshold");
    const Var n("n");
    const Expr own = when(per_image, thresholds(n));
    chosen(n) = image.type().bits() == 64
                    ? select(per_image, own, Halide::reinterpret<uint64_t>(threshold))
                    : select(per_image, cast<double>(own), threshold);

    const Label::Rule rule{use_threshold, chosen, invert, image_code, threshold_code};
    const bool has_values = has_form("values");
    if (on_gpu()) {
      Label label(image, rule, has_values);
      label.define_components("fvl_components_cuda", Halide::DeviceAPI::CUDA, job);
      count = label.count;
      schedule_for_gpu(label);
    } else {
      WordLabel label(image, rule, has_values, slice_rows);
      label.define_components(has_values ? "fvl_value_components_cpu" : "fvl_components_cpu",
                              Halide::DeviceAPI::Host, job);
      count = label.count;
      schedule_for_cpu(label);
    }
    make_dense(count);
  }

 private:
  // Halide passes a bool as one bit, which C does not expect.
  void call_stage() {
    Func stage("count");
    stage.define_extern("fvl_stage_label",
                        {Expr(job), image, cast<int>(use_threshold), cast<int>(per_image),
                         Expr(threshold), thresholds, cast<int>(invert)},
                        Int(32), 1, NameMangling::C, Halide::DeviceAPI::CUDA);
    count = stage;
    make_dense(count);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::LabelGenerator, label)
