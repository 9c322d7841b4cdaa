#include "runtime/ops/pyramid.h"

#include "runtime/core/options.h"
#include "runtime/halide/buffer.h"
#include "runtime/halide/kernels.h"
#include "runtime/ops/batch.h"
#include "runtime/ops/images.h"

namespace foveal {
namespace {

foveal_pyramid_options read_options(const foveal_pyramid_options* given) {
  const auto options = read_struct("options", given, foveal_pyramid_options{});
  require_gaussian(options.kind);
  return options;
}

}  // namespace

void reduce_level(Call& call, const View& finer, const View& coarser) {
  Choice choice = Choice(finer.type)
                      .trait("rgb", is_rgb(finer) && is_rgb(coarser))
                      .trait("planar", is_planar(finer) && is_planar(coarser))
                      .trait("strided");
  for_each_group(finer.shape[0], span_per_entry(finer), [&](int64_t first, int64_t count) {
    choice.shape({count * finer.shape[1], finer.shape[2], finer.shape[3], count}, 3);
    call.run(kernels::kPyramid, choice, Buffer(call, finer.slice(0, first, count)),
             Buffer(call, coarser.slice(0, first, count)));
  });
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_pyramid_options_init(foveal_pyramid_options* options, size_t size) {
  return guarded(__func__, [&] { write_defaults(options, size, foveal_pyramid_options{}); });
}

foveal_status foveal_pyramid_query(const foveal_tensor* images,
                                   const foveal_pyramid_options* options, int32_t level,
                                   foveal_spec* spec) {
  return guarded("foveal_pyramid", [&] {
    const Spec input = read_spec("images", images, kImageTypes);
    const ImageAxes axes("images", input.shape, read_options(options).layout);
    require_range("level", level, 0, FOVEAL_MAX_LEVELS - 1);
    write_spec({level == 0 ? input.type : Type::kFloat32, axes.level_shape(level)}, spec);
  });
}

foveal_status foveal_pyramid(foveal_context* context, const foveal_tensor* images,
                             const foveal_tensor* levels, int32_t level_count,
                             const foveal_pyramid_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call.location());
    const View input = arguments.input("images", images, kImageTypes);
    const ImageAxes axes("images", input.shape, read_options(options).layout);
    require_level_array(levels, level_count);
    std::array<View, FOVEAL_MAX_LEVELS> views;
    for (int level = 1; level < level_count; ++level) {
      views[level] = axes.canonical(arguments.output(level_name(level), levels + level,
                                                     {Type::kFloat32, axes.level_shape(level)}));
    }
    if (input.size() == 0 || level_count == 1) return;

    const Held prepared = axes.prepare(call, input);
    views[0] = prepared.view;
    for (int level = 1; level < level_count; ++level) {
      reduce_level(call, views[level - 1], views[level]);
    }
  });
}
