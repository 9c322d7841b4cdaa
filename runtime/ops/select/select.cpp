#include "kernels/select.h"

#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

constexpr Types kFlagTypes{Type::kBool, Type::kUint8};

BatchAxes axes_of(const Dims& labels, const Dims& keep, int32_t ndim) {
  const BatchAxes axes(labels, ndim, "labels");
  require(keep.size() > 0 && keep.part(0, keep.size() - 1) == axes.batch, "keep has shape ", keep,
          ", but must have one axis more than the batch, which has shape ", axes.batch);
  require(keep[keep.size() - 1] <= kMostTableRows, "keep has shape ", keep,
          ", but may have at most ", kMostTableRows, " rows");
  return axes;
}

Spec result_of(const BatchAxes& axes, int32_t output) {
  require(output == FOVEAL_OUTPUT_LABELS || output == FOVEAL_OUTPUT_COUNT, "output is ", output,
          ", which this operation does not have");
  return {Type::kInt32, output == FOVEAL_OUTPUT_LABELS ? axes.batch + axes.size : axes.batch};
}

// `labels` is (n, pixel) and `keep` (n, row), with any strides.
void select(Call& call, const View& labels, const View& keep, const View& output,
            const View& count) {
  const int64_t cost = std::max(labels.shape[1], keep.shape[1]);
  for_each_group(labels.shape[0], 16 * cost, [&](int64_t first, int64_t images) {
    const auto part = [&](const View& view) { return view.slice(0, first, images); };
    const Held from = made_dense(call, part(labels));
    const Held flags = made_dense(call, part(keep));
    const auto largest = static_cast<int32_t>(std::min(keep.shape[1], largest_label(labels.type)));
    call.run(kernels::kSelect, Choice(as_bits(labels).type).trait(tags::select::kDense),
             Buffer(call, as_bits(from.view)), Buffer(call, flags.view), largest,
             Buffer(call, part(output)), Buffer(call, part(count)));
  });
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_select_query(const foveal_tensor* labels, const foveal_tensor* keep,
                                  int32_t ndim, int32_t output, foveal_spec* spec) {
  return guarded("foveal_select", [&] {
    const Dims shape = read_spec("labels", labels, kLabelTypes).shape;
    write_spec(result_of(axes_of(shape, read_spec("keep", keep, kFlagTypes).shape, ndim), output),
               spec);
  });
}

foveal_status foveal_select(foveal_context* context, const foveal_tensor* labels,
                            const foveal_tensor* keep, int32_t ndim,
                            const foveal_regions_outputs* given) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View input = arguments.input("labels", labels, kLabelTypes);
    const View flags = arguments.input("keep", keep, kFlagTypes);
    const BatchAxes axes = axes_of(input.shape, flags.shape, ndim);
    std::array<std::optional<View>, 2> outputs;
    for_each_output(given, [&](const char* name, const foveal_tensor* tensor, int32_t which) {
      outputs.at(which) = arguments.output(name, tensor, result_of(axes, which));
    });
    if (flags.size() == 0) return call.zero_all(outputs);

    const int64_t images = axes.batch.product();
    const int leading = axes.batch.size();
    const Held rows = arranged(call, flags, flags.type, {leading, leading + 1});
    const Held count =
        output_or_scratch(call, outputs[FOVEAL_OUTPUT_COUNT], {Type::kInt32, {images}});
    const std::optional<View>& result = outputs[FOVEAL_OUTPUT_LABELS];
    // To count alone, the kernel looks up the flags, as if they were labels.
    const bool paints = result && result->size() > 0;
    const Held pixels = paints ? arranged(call, input, input.type, {leading, input.rank()})
                               : Held{rows.view.slice(1, 0, 1), {}};
    const Held painted =
        output_or_scratch(call, paints ? result : std::nullopt, {Type::kInt32, {images}});
    select(call, pixels.view, rows.view, painted.view.reshaped(pixels.view.shape),
           count.view.reshaped({images}));
  });
}
