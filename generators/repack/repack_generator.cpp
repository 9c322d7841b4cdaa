#include "generators/common/kernel_generator.h"
#include "generators/repack/repack.h"

namespace foveal {

// Forms: "copy" keeps the type; "widen" gives float32. "single" and "double" take the bits of any
// type of that width, whose kind is `code`, and give float32 and float64. "half" and "bfloat"
// round float32 to float16 and bfloat16.
class RepackGenerator : public KernelGenerator<RepackGenerator> {
 public:
  Input<Buffer<void, 4>> input{"input"};
  Input<int> code{"code"};
  Output<Buffer<void, 4>> output{"output"};

  void configure() {
    input.set_type(element);
    output.set_type(has_form("copy")     ? element.value()
                    : has_form("half")   ? Float(16)
                    : has_form("bfloat") ? Halide::BFloat(16)
                                         : Float(has_form("double") ? 64 : 32));
  }

  void generate() {
    make_strided(input);
    Repack repack(input, output.type(),
                  has_form("single") || has_form("double") ? Expr(code) : Expr());
    output = repack.output;
    make_strided(output);
    output.dim(0).set_stride(1);
    for (int axis = 0; axis < input.dimensions(); ++axis)
      input.dim(axis).set_extent(output.dim(axis).extent());
    schedule_for_target(repack);
    add_pointwise_pass(get_pipeline());
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::RepackGenerator, repack)
