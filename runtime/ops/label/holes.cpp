#include "runtime/ops/label/holes.h"

#include "kernels/holes.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/images.h"

namespace foveal {

void fill_with_neighbours(Call& call, const View& labels, const LabelAxes& axes, const Rules& rules,
                          const View& output) {
  const auto fill = [&](const View& volumes, const View& part) {
    const Dims flat{volumes.shape[0], axes.size.product()};
    const Held holes = make_tensor(call, {Type::kInt32, flat});
    ComponentJob job;
    job.rules = rules;
    job.rules.compact = false;
    job.labels = holes.view.as<int32_t>();
    job.cleaned.fills = true;
    find_components(call, volumes.reshaped(Dims{flat[0]} + axes.size), {{flat[0]}, axes.size}, {},
                    job, std::nullopt);
    const Size size = axes.extents();
    call.run(kernels::kHoles, Choice(as_bits(volumes).type).trait(tags::holes::kDense),
             Buffer(call, as_bits(volumes).reshaped(flat)), Buffer(call, holes.view), size.width,
             size.height, size.depth, rules.reach, Buffer(call, as_bits(part)));
  };
  BatchAxes(labels.shape, axes.size.size()).for_dense_volumes(call, labels, output, fill);
}

}  // namespace foveal
