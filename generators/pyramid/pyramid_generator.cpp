#include "generators/common/kernel_generator.h"
#include "generators/pyramid/detail.h"
#include "generators/pyramid/pyramid.h"

namespace foveal {

// Forms: "planar", "rgb", "rgba", "channels" (at least four, and dense) and "strided", for the
// image and the level alike. With "finite" a missing pixel reads as 0.
class PyramidGenerator : public KernelGenerator<PyramidGenerator> {
 public:
  Input<Buffer<void, 4>> image{"image"};
  Output<Buffer<float, 4>> output{"output"};

  void configure() { image.set_type(element); }

  void generate() {
    constrain(image);
    PyramidStep step(image, has_form("rgb") ? 3 : 0, has_form("finite"));
    output = step.output;
    constrain(output);
    fix("image", image);
    fix("output", output);
    schedule_for_target(step);
  }

 private:
  void constrain(Halide::OutputImageParam buffer) const {
    constrain_image(buffer);
    if (has_form("rgba")) Layout(buffer, 2).make_packed(4);
    if (has_form("channels")) buffer.dim(2).set_stride(1);
  }
};

// Forms: "planar", "rgb" and "strided", for all three buffers. The output may be `fine` itself, so
// no schedule may compute a pixel twice.
class DetailGenerator : public KernelGenerator<DetailGenerator> {
 public:
  Input<Buffer<void, 4>> fine{"fine"};
  Input<Buffer<float, 4>> coarse{"coarse"};
  Output<Buffer<float, 4>> output{"output"};

  void configure() { fine.set_type(element); }

  void generate() {
    constrain_image(fine);
    constrain_image(coarse);
    Detail detail(fine, coarse, has_form("rgb") ? 3 : 0);
    output = detail.output;
    constrain_image(output);
    fix("fine", fine);
    fix("coarse", coarse);
    fix("output", output);
    schedule_for_target(detail);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::PyramidGenerator, pyramid)
HALIDE_REGISTER_GENERATOR(foveal::DetailGenerator, detail)
