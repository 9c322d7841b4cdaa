#include "foveal/foveal.h"
#include "generators/common/kernel_generator.h"
#include "generators/foveate/foveate_patched.h"
#include "generators/foveate/foveate_warped.h"

namespace foveal {

// A form is the mode, "warped" or "patched", and then "singles", which takes channels one at a
// time, or "triples", which needs a multiple of three. With "finite" a missing pixel of the image
// reads as 0. With "mirrored", which serves "many" pixels on a GPU, mirror images share their work.
class FoveateGenerator : public KernelGenerator<FoveateGenerator> {
 public:
  Input<Buffer<void, 4>> image{"image"};
  Input<Buffer<float, 4>[FOVEAL_MAX_LEVELS - 1]> coarser { "coarser" };
  Input<int> level_count{"level_count", 1, 1, FOVEAL_MAX_LEVELS};
  Input<bool> laplacian{"laplacian"};
  Input<Buffer<float, 3>> gazes{"gazes"};
  Input<int> patch_width{"patch_width"};
  Input<int> patch_height{"patch_height"};
  Input<bool> blank_unused{"blank_unused"};
  Output<Buffer<float, 5>> output{"output"};

  void configure() { image.set_type(element); }

  void generate() {
    Sampling::Request request{
        {image},
        gazes,
        known("level_count", level_count),
        known("laplacian", laplacian),
        {known("patch_width", patch_width), known("patch_height", patch_height)},
        known("blank_unused", blank_unused),
        has_form("triples") ? 3 : 1,
        has_form("finite")};
    for (size_t i = 0; i < coarser.size(); ++i) request.levels.push_back(coarser.at(i));
    for (const Halide::ImageParam& level : request.levels) make_strided(level);
    make_strided(gazes);
    if (has_form("warped")) {
      const bool is_mirrored = has_form("mirrored") && on_gpu() && !using_autoscheduler();
      finish(
          WarpedSampling(request, FastMath(on_gpu()),
                         {on_gpu() ? 1 : parsed_knobs().lanes(), !on_gpu(), is_mirrored ? 2 : 1}));
    } else {
      finish(PatchedSampling(request));
    }
  }

 private:
  template <typename Algorithm>
  void finish(Algorithm sampling) {
    const Sampling::Request& request = sampling.request;
    output = sampling.output;
    make_strided(output);
    const int together = request.channels_together;
    output.dim(2).set_extent(output.dim(2).extent() / together * together);
    for (size_t i = 0; i < request.levels.size(); ++i) {
      fix("level_" + std::to_string(i), request.levels[i]);
    }
    fix("gazes", gazes);
    fix("output", output);
    schedule_for_target(sampling);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::FoveateGenerator, foveate)
