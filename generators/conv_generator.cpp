#include "generators/conv.h"
#include "generators/kernel_generator.h"
#include "schedules/cpu/conv.h"
#include "schedules/gpu/conv.h"

namespace foveal {

// Forms: "planar" and "planar_thin" (for few output channels) have dense rows; "interleaved" has
// dense channels.
class ConvGenerator : public KernelGenerator<ConvGenerator> {
 public:
  Input<Buffer<float, 6>> input{"input"};
  Input<Buffer<float, 5>> weights{"weights"};
  Input<Buffer<float, 2>> bias{"bias"};
  Input<bool> has_bias{"has_bias"};
  Input<int[3]> kernel{"kernel"};
  Input<int[3]> stride{"stride"};
  Input<int[3]> dilation{"dilation"};
  Input<int[3]> padding{"padding"};
  Input<int> padding_mode{"padding_mode"};
  Input<int> activation{"activation"};
  Output<Buffer<float, 6>> output{"output"};

  void generate() {
    Conv::Request request{{},
                          known("padding_mode", padding_mode),
                          known("activation", activation),
                          known("has_bias", has_bias)};
    for (size_t i = 0; i < 3; ++i) {
      const std::string axis = "_" + std::to_string(i);
      // Bounds inference needs to know the signs.
      request.axes[i] = {
          known("kernel" + axis, kernel[i]), max(known("stride" + axis, stride[i]), 1),
          max(known("dilation" + axis, dilation[i]), 1), known("padding" + axis, padding[i])};
    }
    constrain(input);
    make_strided(bias);
    weights.dim(0).set_extent(kWeightBlock);
    make_dense(weights);
    weights.set_host_alignment(kWeightBlock * sizeof(float));
    Conv conv(input, weights, weights.dim(3).extent(), bias, request, has_form("interleaved"));
    output = conv.output;
    constrain(output);
    fix("input", input);
    fix("weights", weights);
    fix("bias", bias);
    fix("output", output);
    schedule_for_target(conv);
  }

 private:
  void constrain(const Halide::OutputImageParam& buffer) const {
    make_strided(buffer);
    if (has_form("interleaved")) {
      Layout(buffer, 3).make_interleaved();
    } else {
      Layout(buffer, 3).make_planar();
    }
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::ConvGenerator, conv)
