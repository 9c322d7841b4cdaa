#include "kernels/im2col.h"

#include "runtime/core/structs.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/common/images.h"
#include "runtime/ops/conv/conv_shapes.h"

namespace foveal {
namespace {

// The convolution with one filter that has these columns.
ConvLayer read_layer(const Dims& x, const int32_t* kernel_size, int32_t axes,
                     const foveal_conv_options* given) {
  const foveal_conv_options options = read_options(given);
  require_range("axes", axes, 1, kConvAxes);
  require(kernel_size != nullptr, "kernel_size is null");
  require(options.groups == 1, "groups is ", options.groups, ", but must be 1");
  require(options.activation == FOVEAL_ACTIVATION_NONE, "activation is ", options.activation,
          ", but must be none");
  require(x.size() == axes + 1 || x.size() == axes + 2, "x has shape ", x,
          ", but a kernel_size of ", axes, " axes needs ", axes + 1, " axes, or ", axes + 2,
          " with a batch");
  const int64_t channels =
      x[options.layout == FOVEAL_CHANNELS_LAST ? x.size() - 1 : x.size() - axes - 1];
  require(channels > 0, "x has shape ", x, ", but must have channels");
  Dims weight{1, channels};
  for (int axis = 0; axis < axes; ++axis) {
    require_at_least("kernel_size", kernel_size[axis], 1);
    weight.push_back(kernel_size[axis]);
  }
  require(weight.product() < kMostElements / 16, "kernel_size is ", weight.part(2, weight.size()),
          ", which with ", channels, " channels makes too many rows");
  return {weight, &options};
}

Spec matrix_spec(const ConvLayer& layer, const ConvShapes& shapes, const Dims& x) {
  const auto& [z, y, along_x] = shapes.axes;
  const Dims matrix{layer.weight.product(), int64_t{z.output} * y.output * along_x.output};
  require_indexable("the output", "matrix", matrix);
  return {shapes.output.type, x.part(0, x.size() - layer.spatial_axes() - 1) + matrix};
}

}  // namespace
}  // namespace foveal

using namespace foveal;

foveal_status foveal_im2col_query(const foveal_tensor* x, const int32_t* kernel_size, int32_t axes,
                                  const foveal_conv_options* options, foveal_spec* spec) {
  return guarded("foveal_im2col", [&] {
    const auto [type, shape] = read_spec("x", x, kRealTypes);
    const ConvLayer layer = read_layer(shape, kernel_size, axes, options);
    write_spec(matrix_spec(layer, ConvShapes(layer, shape, type), shape), spec);
  });
}

foveal_status foveal_im2col(foveal_context* context, const foveal_tensor* x,
                            const int32_t* kernel_size, int32_t axes, const foveal_tensor* output,
                            const foveal_conv_options* options) {
  return guarded(__func__, [&] {
    Call call(context);
    Arguments arguments(call);
    const View given = arguments.input("x", x, kRealTypes);
    const ConvLayer layer = read_layer(given.shape, kernel_size, axes, options);
    const ConvShapes shapes(layer, given.shape, given.type);
    const View result = arguments.output("output", output, matrix_spec(layer, shapes, given.shape));
    if (result.size() == 0) return;

    const Held source = conv_input(call, layer, given, result.type);
    const View& input = source.view;
    const ConvAxis& az = shapes.axes[0];
    const ConvAxis& ay = shapes.axes[1];
    const ConvAxis& ax = shapes.axes[2];
    const View columns =
        result.reshaped({input.shape[0], input.shape[2], int64_t{az.kernel} * ay.kernel * ax.kernel,
                         az.output, ay.output, ax.output});
    const int64_t under_rows =
        Dims{az.kernel, ay.kernel + int64_t{31}, int64_t{ax.kernel} + ax.output}.product();
    const int64_t bands =
        Dims{input.shape[0], input.shape[2], az.output, divide_up(ay.output, 32)}.product();
    const Choice choice =
        Choice(result.type)
            .trait(layer.is_interleaved() ? tags::im2col::kInterleaved : tags::im2col::kPlanar)
            .trait(tags::im2col::kStaged, az.is_plain() && ay.is_plain() && ax.is_plain() &&
                                              under_rows <= 1 << 19 && bands >= call.workers());
    const int64_t cost = std::max(span_per_entry(input), span_per_entry(columns));
    for_each_group(input.shape[0], cost, [&](int64_t first, int64_t count) {
      call.run(kernels::kIm2col, choice, Buffer(call, input.slice(0, first, count)),  //
               ax.kernel, ay.kernel, az.kernel, ax.stride, ay.stride, az.stride,      //
               ax.dilation, ay.dilation, az.dilation, ax.padding, ay.padding, az.padding,
               layer.options.padding_mode, Buffer(call, columns.slice(0, first, count)));
    });
  });
}
