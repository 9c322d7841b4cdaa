#include "foveal/foveal.h"
#include "generators/foveate.h"
#include "generators/kernel_generator.h"
#include "schedules/cpu/foveate.h"
#include "schedules/gpu/foveate.h"

namespace foveal {

// Forms: "singles" takes channels one at a time; "triples" three, and needs a multiple of three.
class FoveateGenerator : public KernelGenerator<FoveateGenerator> {
 public:
  Input<Buffer<void, 4>> image{"image"};
  Input<Buffer<float, 4>[FOVEAL_MAX_LEVELS - 1]> coarser { "coarser" };
  Input<int> level_count{"level_count", 1, 1, FOVEAL_MAX_LEVELS};
  Input<Buffer<float, 3>> gazes{"gazes"};
  Input<int> patch_width{"patch_width"};
  Input<int> patch_height{"patch_height"};
  Input<bool> blank_unused{"blank_unused"};
  Output<Buffer<float, 5>> output{"output"};

  void configure() { image.set_type(element); }

  void generate() {
    std::vector<Halide::ImageParam> levels{image};
    for (size_t i = 0; i < coarser.size(); ++i) levels.push_back(coarser.at(i));
    for (const Halide::ImageParam& level : levels) make_strided(level);
    make_strided(gazes);
    const int channels_together = has_form("triples") ? 3 : 1;
    Foveate foveate(levels, gazes,
                    {known("level_count", level_count), known("patch_width", patch_width),
                     known("patch_height", patch_height), known("blank_unused", blank_unused)},
                    channels_together);
    output = foveate.output;
    make_strided(output);
    output.dim(2).set_extent(output.dim(2).extent() / channels_together * channels_together);
    for (size_t i = 0; i < levels.size(); ++i) fix("level_" + std::to_string(i), levels[i]);
    fix("gazes", gazes);
    fix("output", output);
    schedule_for_target(foveate);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::FoveateGenerator, foveate)
