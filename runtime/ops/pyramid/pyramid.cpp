#include "runtime/ops/pyramid/pyramid.h"

#include "kernels/detail.h"
#include "kernels/pyramid.h"
#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/pyramid/options.h"
#include "runtime/ops/pyramid/pictures.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

// For a kernel that reads `finer`, and whose other buffers are laid out as `coarser` is.
Choice describe(const View& finer, const View& coarser) {
  return Choice(finer.type)
      .trait(tags::pyramid::kRgb, is_rgb(finer) && is_rgb(coarser))
      .trait(tags::pyramid::kPlanar, is_planar(finer) && is_planar(coarser))
      .trait(tags::pyramid::kStrided);
}

// `detail` may be `finer` itself.
void subtract_level(Call& call, const View& finer, const View& coarser, const View& detail) {
  const int64_t cost = std::max(span_per_entry(finer), span_per_entry(detail));
  for_each_group(finer.shape[0], cost, [&](int64_t first, int64_t count) {
    const auto part = [&](const View& view) { return view.slice(0, first, count); };
    call.run(kernels::kDetail, describe(finer, coarser), Buffer(call, part(finer)),
             Buffer(call, part(coarser)), Buffer(call, part(detail)));
  });
}

}  // namespace

void reduce_level(Call& call, const View& finer, const View& coarser, bool zeroes_missing) {
  // The step treats both axes alike, and a CPU's vectors need the longer one.
  const int64_t width = finer.shape[3], narrow = finer.strides[3] <= finer.shape[1] ? 24 : 128;
  if (call.may_recast() && width < narrow && finer.shape[2] >= 8 * width + 24 &&
      finer.shape[1] < 4) {
    return reduce_level(call, finer.permuted({0, 1, 3, 2}), coarser.permuted({0, 1, 3, 2}),
                        zeroes_missing);
  }
  Choice choice = describe(finer, coarser);
  const bool by_channels = finer.shape[1] >= 4 && finer.strides[1] == 1 && coarser.strides[1] == 1;
  const bool in_fours = finer.shape[1] == 4 && finer.strides[3] == 4 && coarser.strides[3] == 4;
  choice.trait(tags::pyramid::kRgba, by_channels && in_fours)
      .trait(tags::pyramid::kChannels, by_channels)
      .trait(tags::pyramid::kFinite, zeroes_missing)
      .demand(tags::pyramid::kFinite, zeroes_missing);
  for_each_group(finer.shape[0], span_per_entry(finer), [&](int64_t first, int64_t count) {
    choice.shape({count * finer.shape[1], finer.shape[2], finer.shape[3], count}, 3);
    call.run(kernels::kPyramid, choice, Buffer(call, finer.slice(0, first, count)),
             Buffer(call, coarser.slice(0, first, count)));
  });
}

}  // namespace foveal

using namespace foveal;

foveal_status foveal_pyramid_options_init(foveal_pyramid_options* options, size_t size) {
  return init_struct(__func__, options, size);
}

foveal_status foveal_pyramid_query(const foveal_tensor* images,
                                   const foveal_pyramid_options* options, int32_t level,
                                   foveal_spec* spec) {
  return guarded("foveal_pyramid", [&] {
    const Spec input = read_spec("images", images, kRealTypes);
    const foveal_pyramid_options chosen = read_options(options);
    const ImageAxes axes("images", input.shape, chosen.layout);
    require_range("level", level, 0, FOVEAL_MAX_LEVELS - 1);
    const bool is_input = level == 0 && chosen.kind == FOVEAL_GAUSSIAN;
    write_spec({is_input ? input.type : Type::kFloat32, axes.level_shape(level)}, spec);
  });
}

foveal_status foveal_pyramid(foveal_context* context, const foveal_tensor* images,
                             const foveal_tensor* levels, int32_t level_count,
                             const foveal_pyramid_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("images", images, kRealTypes);
    const foveal_pyramid_options chosen = read_options(options);
    const ImageAxes axes("images", input.shape, chosen.layout);
    const bool laplacian = chosen.kind == FOVEAL_LAPLACIAN;
    require_level_array(levels, level_count);
    std::array<View, FOVEAL_MAX_LEVELS> planes;
    for (int level = laplacian ? 0 : 1; level < level_count; ++level) {
      planes[level] = axes.canonical(arguments.output(level_name(level), levels + level,
                                                      {Type::kFloat32, axes.level_shape(level)}));
    }
    if (input.size() == 0) return;
    if (level_count == 1) {
      if (laplacian) copy_into(call, input, planes[0]);
      return;
    }

    const Held prepared = prepare_as(call, axes, input, picture_type(input.type));
    for (int level = 1; level < level_count; ++level) {
      const View& finer = level == 1 ? prepared.view : planes[level - 1];
      reduce_level(call, finer, planes[level]);
      if (laplacian) subtract_level(call, finer, planes[level], planes[level - 1]);
    }
  });
}
