#include "generators/common/kernel_generator.h"
#include "generators/label/holes.h"

namespace foveal {

// Form: "dense".
class HolesGenerator : public KernelGenerator<HolesGenerator> {
 public:
  Input<Buffer<void, 2>> labels{"labels"};
  Input<Buffer<int, 2>> holes{"holes"};
  Input<int[3]> size{"size"};
  Input<int> reach{"reach"};
  Output<Buffer<void, 2>> output{"output"};

  void configure() {
    labels.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_dense(labels);
    make_dense(holes);
    Holes filled(labels, holes, {size[0], size[1], size[2]}, reach);
    output = filled.output;
    make_dense(output);
    schedule_for_target(filled);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::HolesGenerator, holes)
