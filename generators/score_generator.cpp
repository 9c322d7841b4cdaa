#include "generators/kernel_generator.h"
#include "generators/score.h"
#include "schedules/cpu/score.h"
#include "schedules/gpu/score.h"

namespace foveal {

// Forms: "grey" (one channel, dense rows), "rgb" and "strided". The first two take the suffix
// "_5" for a radius fixed at 5, which is that of the default sigma.
class ScoreGenerator : public KernelGenerator<ScoreGenerator> {
 public:
  Input<Buffer<void, 4>> image{"image"};
  Input<double> sigma{"sigma"};
  Input<int> radius{"radius", 0, 0, 384};
  Input<float> sign{"sign"};
  Output<Buffer<float, 3>> output{"output"};

  void configure() { image.set_type(element); }

  void generate() {
    const bool fixed_radius = has_form("5");
    int channels = 0;
    if (has_form("grey")) channels = 1;
    if (has_form("rgb")) channels = 3;
    make_strided(image);
    if (channels == 1) Layout(image, 2).make_planar();
    if (channels == 3) Layout(image, 2).make_packed(3);
    Score score(image, channels, sigma, fixed_radius ? Expr(5) : Expr(radius), sign);
    output = score.output;
    make_dense(output);
    schedule_for_target(score);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::ScoreGenerator, score)
