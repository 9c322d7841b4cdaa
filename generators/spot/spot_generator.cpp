#include "generators/common/kernel_generator.h"
#include "generators/spot/aim.h"

namespace foveal {

// Form: "dense".
class AimGenerator : public KernelGenerator<AimGenerator> {
 public:
  Input<Buffer<int, 2>> bbox{"bbox"};
  Input<Buffer<double, 2>> centroid{"centroid"};
  Input<double> extent{"extent"};
  Output<Buffer<float, 2>> output{"output"};

  void generate() {
    Aim aim(bbox, centroid, extent);
    output = aim.output;
    output.dim(0).set_bounds(0, 5);
    schedule_for_target(aim);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::AimGenerator, aim)
