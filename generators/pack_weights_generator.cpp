#include "generators/kernel_generator.h"
#include "generators/pack_weights.h"
#include "schedules/cpu/pack_weights.h"
#include "schedules/gpu/pack_weights.h"

namespace foveal {

// Form: "strided".
class PackWeightsGenerator : public KernelGenerator<PackWeightsGenerator> {
 public:
  Input<Buffer<float, 4>> weight{"weight"};
  Output<Buffer<float, 5>> output{"output"};

  void generate() {
    make_strided(weight);
    PackWeights pack(weight);
    output = pack.output;
    output.dim(0).set_extent(kWeightBlock);
    make_dense(output);
    schedule_for_target(pack);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::PackWeightsGenerator, pack_weights)
