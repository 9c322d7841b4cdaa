#include "runtime/ops/foveate/foveate.h"

#include "kernels/foveate.h"
#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/foveate/parts.h"
#include "runtime/ops/foveate/request.h"
#include "runtime/ops/pyramid/pictures.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {

namespace tag = tags::foveate;

void sample_patches(Call& call, const Levels& levels, const View& gazes, const View& patches,
                    Mode mode) {
  const auto height = static_cast<int>(patches.shape[3]);
  const auto width = static_cast<int>(patches.shape[4]);
  Choice choice = Choice(levels.views[0].type)
                      .trait(mode == Mode::kPatched ? tag::kPatched : tag::kWarped)
                      .trait(tag::kTriples, patches.shape[2] % 3 == 0)
                      .trait(tag::kSingles)
                      .trait(tag::kMirrored, mode != Mode::kPatched)
                      // A quarter of the threads must still fill a GPU.
                      .trait(tag::kMany, patches.size() / patches.shape[2] >= 1 << 18)
                      .trait(tag::kFinite, levels.zeroes_missing)
                      .demand(tag::kFinite, levels.zeroes_missing);
  const int64_t warp_bytes = (std::max(height, width) + int64_t{8}) * 64;
  int64_t image_cost = 0;
  for (int level = 0; level < levels.count; ++level) {
    image_cost = std::max(image_cost, span_per_entry(levels.views[level]));
  }

  for_each_part(gazes, patches, image_cost, warp_bytes, [&](const GazePart& part) {
    // Levels past the count are not read; any float32 memory stands in for them.
    const Dims& size = levels.views[0].shape;
    const View stand_in{gazes.data, Type::kFloat32, {part.images, size[1], 1, 1}, {0, 0, 0, 0}};
    const auto level = [&](int index) {
      return Buffer(call, index < levels.count ? part.of_images(levels.views[index]) : stand_in);
    };
    choice.shape({part.images * part.gazes, size[1], height, width, levels.count, part.images,
                  size[2], size[3]},
                 5);
    call.run(kernels::kFoveate, choice, level(0), level(1), level(2), level(3), level(4), level(5),
             level(6), level(7), levels.count, levels.laplacian, Buffer(call, part.of_gazes(gazes)),
             width, height, mode == Mode::kWarpedOrBlank, Buffer(call, part.of_gazes(patches)));
  });
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_foveate_options_init(foveal_foveate_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_foveate_query(const foveal_tensor* levels, int32_t level_count,
                                   const foveal_tensor* gazes,
                                   const foveal_foveate_options* options, foveal_spec* spec) {
  return guarded("foveal_foveate", [&] {
    write_spec(read_patch_request(levels, level_count, gazes, options).patches, spec);
  });
}

foveal_status foveal_foveate(foveal_context* context, const foveal_tensor* levels,
                             int32_t level_count, const foveal_tensor* gazes,
                             const foveal_tensor* patches, const foveal_foveate_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    const PatchRequest request = read_patch_request(levels, level_count, gazes, options);
    const ImageAxes& axes = request.axes;
    Arguments arguments(call);
    Levels pyramid{{}, level_count, request.options.kind == FOVEAL_LAPLACIAN};
    for (int level = 0; level < level_count; ++level) {
      pyramid.views[level] = arguments.input(level_name(level), levels + level, kRealTypes);
    }
    const View all_gazes = arguments.input("gazes", gazes, kRealTypes);
    const View output = arguments.output("patches", patches, request.patches);
    if (output.size() == 0) return;

    std::array<Held, FOVEAL_MAX_LEVELS> prepared;
    for (int level = 0; level < level_count; ++level) {
      const View& given = pyramid.views[level];
      prepared[level] =
          prepare_as(call, axes, given, level == 0 ? picture_type(given.type) : Type::kFloat32);
      pyramid.views[level] = prepared[level].view;
    }
    const int rank = all_gazes.rank();
    const Held rows =
        arranged(call, all_gazes, Type::kFloat32, {axes.batch().size(), rank - 1, rank});
    const Dims patch = axes.one_image(request.options.patch_height, request.options.patch_width);
    const View target = View::dense(output.data, {output.type, rows.view.shape.part(0, 2) + patch});
    sample_patches(call, pyramid, rows.view, axes.channels_first(target),
                   request.options.mode == FOVEAL_PATCHED ? Mode::kPatched : Mode::kWarped);
  });
}
