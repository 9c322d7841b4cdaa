#include <array>

#include "kernels/pyramid_gradient.h"
#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/pyramid/options.h"
#include "runtime/ops/pyramid/pictures.h"
#include "runtime/ops/repack/repack.h"

using namespace foveal;

foveal_status foveal_pyramid_backward_query(const foveal_tensor* gradients, int32_t level_count,
                                            const foveal_pyramid_options* options,
                                            foveal_spec* spec) {
  return guarded("foveal_pyramid_backward", [&] {
    const ImageAxes axes = read_level_axes(gradients, level_count, read_options(options).layout);
    write_spec({Type::kFloat32, axes.level_shape(0)}, spec);
  });
}

foveal_status foveal_pyramid_backward(foveal_context* context, const foveal_tensor* gradients,
                                      int32_t level_count, const foveal_tensor* output,
                                      const foveal_pyramid_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    const foveal_pyramid_options chosen = read_options(options);
    const ImageAxes axes = read_level_axes(gradients, level_count, chosen.layout);
    Arguments arguments(call);
    std::array<View, FOVEAL_MAX_LEVELS> planes;
    for (int level = 0; level < level_count; ++level)
      planes[level] = arguments.input(level_name(level), gradients + level, kRealTypes);
    const View result = arguments.output("output", output, {Type::kFloat32, axes.level_shape(0)});
    if (result.size() == 0) return;

    // Each copy grows into its level's whole gradient, after the coarser one has read it.
    std::array<Held, FOVEAL_MAX_LEVELS> copies;
    copy_into(call, planes[0], result);
    planes[0] = axes.canonical(result);
    for (int level = 1; level < level_count; ++level) {
      copies[level] = dense_copy(call, planes[level], Type::kFloat32);
      planes[level] = axes.canonical(copies[level].view);
    }
    const Choice choice = Choice(Type::kFloat32).trait(tags::pyramid_gradient::kStrided);
    for_each_group(axes.count(), span_per_entry(planes[0]), [&](int64_t first, int64_t count) {
      const auto part = [&](int level) { return planes[level].slice(0, first, count); };
      for (int level = level_count - 1; level >= 0; --level) {
        const int coarser = std::min(level + 1, level_count - 1), finer = std::max(level - 1, 0);
        const bool has_finer = chosen.kind == FOVEAL_LAPLACIAN && level > 0;
        if (coarser == level && !has_finer) continue;
        call.run(kernels::kPyramidGradient, choice, Buffer(call, part(level)),
                 Buffer(call, part(coarser)), coarser != level, Buffer(call, part(finer)),
                 has_finer, Buffer(call, part(level)));
      }
    });
  });
}
