#include "foveal/foveal.h"
#include "generators/backward/gaze_gradient.h"
#include "generators/backward/level_gradient.h"
#include "generators/backward/pyramid_gradient.h"
#include "generators/common/kernel_generator.h"

namespace foveal {

// A form is the mode, "warped" or "patched", and "singles" or "triples" as for foveate. With
// "dense", the rows of every level are dense, and have at least two pixels.
class GazeGradientGenerator : public KernelGenerator<GazeGradientGenerator> {
 public:
  Input<Buffer<float, 4>[FOVEAL_MAX_LEVELS]> levels { "levels" };
  Input<int> level_count{"level_count", 1, 1, FOVEAL_MAX_LEVELS};
  Input<bool> laplacian{"laplacian"};
  Input<Buffer<float, 3>> gazes{"gazes"};
  Input<Buffer<float, 5>> gradient{"gradient"};
  Output<Buffer<float, 3>> output{"output"};

  void generate() {
    Sampling::Request request{{},
                              gazes,
                              level_count,
                              laplacian,
                              {gradient.width(), gradient.height()},
                              {},
                              has_form("triples") ? 3 : 1,
                              false};
    for (size_t i = 0; i < levels.size(); ++i) request.levels.push_back(levels.at(i));
    for (const Halide::ImageParam& level : request.levels) {
      make_strided(level);
      if (has_form("dense")) Layout(level, 2).make_planar();
    }
    make_strided(gazes);
    make_strided(gradient);
    GazeGradient algorithm(request, gradient, has_form("warped"), has_form("dense"),
                           FastMath(on_gpu()));
    output = algorithm.output;
    make_strided(output);
    schedule_for_target(algorithm);
  }
};

// Forms are as above, without "dense". Only the size of `image` is read. The output, of the type
// `element`, is added to.
class LevelGradientGenerator : public KernelGenerator<LevelGradientGenerator> {
 public:
  Input<Buffer<float, 4>> image{"image"};
  Input<int> level_count{"level_count", 1, 1, FOVEAL_MAX_LEVELS};
  Input<bool> laplacian{"laplacian"};
  Input<Buffer<float, 3>> gazes{"gazes"};
  Input<Buffer<float, 5>> gradient{"gradient"};
  Input<int> level{"level", 0, 0, FOVEAL_MAX_LEVELS - 1};
  Output<Buffer<void, 4>> output{"output"};

  void configure() { output.set_type(element); }

  void generate() {
    const int together = has_form("triples") ? 3 : 1;
    const Sampling::Request request{
        {image}, gazes,    level_count, laplacian, {gradient.width(), gradient.height()},
        {},      together, false};
    make_strided(image);
    make_strided(gazes);
    make_strided(gradient);
    LevelGradient algorithm(request, gradient, level, element, has_form("warped"),
                            on_gpu() ? LevelGradient::kChunk : 1, FastMath(on_gpu()));
    output = algorithm.output;
    make_strided(output);
    output.dim(2).set_extent(output.dim(2).extent() / together * together);
    schedule_for_target(algorithm);
  }
};

// The only form is "strided". The output may be `own` itself.
class PyramidGradientGenerator : public KernelGenerator<PyramidGradientGenerator> {
 public:
  Input<Buffer<float, 4>> own{"own"};
  Input<Buffer<float, 4>> coarser{"coarser"};
  Input<bool> has_coarser{"has_coarser"};
  Input<Buffer<float, 4>> finer{"finer"};
  Input<bool> has_finer{"has_finer"};
  Output<Buffer<float, 4>> output{"output"};

  void generate() {
    make_strided(own);
    make_strided(coarser);
    make_strided(finer);
    PyramidGradient algorithm(own, coarser, has_coarser, finer, has_finer);
    output = algorithm.output;
    make_strided(output);
    schedule_for_target(algorithm);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::GazeGradientGenerator, gaze_gradient)
HALIDE_REGISTER_GENERATOR(foveal::LevelGradientGenerator, level_gradient)
HALIDE_REGISTER_GENERATOR(foveal::PyramidGradientGenerator, pyramid_gradient)
