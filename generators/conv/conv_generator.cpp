#include <string>
#include <vector>

#include "generators/common/kernel_generator.h"
#include "generators/conv/conv.h"
#include "generators/conv/im2col.h"
#include "generators/conv/pack_tiles.h"
#include "generators/conv/pack_weights.h"

namespace foveal {

// A form starts with a family, which the schedules explain: "rows", "channels", "groups", "gemm",
// "split", "taps", "packed3" or "packed4"; or with "tensor", an extern stage, whose weights come
// from PackTiles. "gemm" and "split" take the output with all of an image's pixels
// along x, and with channels last all of the batch's. A packed layer is depthwise, with so many
// channels, no gap between pixels, rows of 16 or more, and no stride along them. "taps" takes a
// depthwise layer of one axis, with no stride or dilation. Then comes what it may assume:
//   planar, interleaved  rows are dense, or a pixel's channels are
//   depthwise            a group has one channel in and one out
//   filter               an image has one channel out; only these and packed layers read integers
//                        in place
//   3x3, 7x7s2, 3x3x3    the window: the kernel's extents, this stride and no dilation
//   step1, step2         this stride across the image, no dilation, and a kernel of up to 33 x 33
//   alongx, alongy       the kernel is one line of over 8 taps, with no stride or dilation
//   upto15               a kernel of up to 15 x 15, so that wider tiles fit shared memory
//   load4, store4        a group's input channels, or output channels, come in aligned fours
//   groups4              so do a depthwise layer's groups
//   pixels4              so do the pixels of the output's planes
//
// "staged" asks for shared memory, "shallow" for a copy that suits few input channels, and "sparse"
// for none. "blocked" sums in blocks, and only such a form may serve a "long" sum. Other tags only
// steer the choice of a default, except "mma", which holds the stage to mma.sync.
class ConvGenerator : public KernelGenerator<ConvGenerator> {
 public:
  Input<Buffer<void, 6>> input{"input"};
  Input<Buffer<void, 4>> weights{"weights"};
  Input<int[3]> kernel{"kernel"};
  Input<int[3]> stride{"stride"};
  Input<int[3]> dilation{"dilation"};
  Input<int[3]> padding{"padding"};
  Input<int[3]> size{"size"};
  Input<int> padding_mode{"padding_mode"};
  Input<int> activation{"activation"};
  Input<int> slot_chunks{"slot_chunks"};
  Input<int> patch_taps{"patch_taps"};
  Input<int> workers{"workers", 1, 1, 1 << 16};  // CPU threads, or GPU multiprocessors.
  Output<Buffer<void, 6>> output{"output"};

  void configure() {
    input.set_type(element);
    weights.set_type(has_form("tensor") ? Int(32) : sum_type(element));
    output.set_type(result_type(element));
  }

  void generate() {
    if (has_form("tensor")) return call_stage();
    constrain(input, has_form("load4") || has_form("groups4"));
    weights.dim(0).set_extent(kWeightBlock);
    make_dense(weights);
    weights.set_host_alignment(kWeightBlock * sizeof(float));

    const Window window = read_window();
    const Knobs& chosen = parsed_knobs();
    Conv::Partition partition = on_gpu() ? gpu_partition(window, output_channels(), input,
                                                         known("workers", workers), chosen)
                                         : cpu_partition(chosen);
    partition.fixed_steps = has_form("step1") || has_form("step2") || !window_of_form().empty();
    (using_autoscheduler() ? partition.in_double : partition.blocked) = has_form("blocked");
    partition.groups_in_lanes = has_form("groups");
    if (has_form("load4")) partition.reach.channel_vector = 4;
    if (has_form("groups4")) partition.reach.group_vector = 4;
    partition.output_in_fours =
        has_form("store4") || has_form("groups4") || (has_form("pixels4") && partition.reach.flat);
    Conv conv(input, weights, window, known("activation", activation), partition);
    output = conv.output;
    constrain(output, partition.output_in_fours);
    if (partition.reach.flat) {
      output.dim(1).set_extent(1).dim(2).set_extent(1);
    }
    fix("input", input);
    fix("weights", weights);
    fix("output", output);
    schedule_for_target(conv);
    if (using_autoscheduler()) return;
    if (on_gpu()) {
      add_gpu_passes(conv, chosen, get_pipeline());
    } else {
      add_cpu_passes(conv, get_pipeline());
    }
  }

 private:
  void call_stage() {
    using Halide::Internal::Call;
    std::vector<Expr> request;  // A TensorRequest.
    for (const auto* axes : {&kernel, &stride, &dilation, &padding, &size})
      request.insert(request.end(), axes->begin(), axes->end());
    const Knobs& chosen = parsed_knobs();
    request.insert(request.end(),
                   {padding_mode, activation, slot_chunks, patch_taps, chosen["pixels"],
                    chosen["channels"], chosen["parts"], has_form("mma") ? 1 : 0});
    chosen.check_all_read();
    Func stage("convolved");
    stage.define_extern(
        "fvl_stage_conv",
        {Halide::user_context_value(), input, weights,
         Call::make(Halide::type_of<int*>(), Call::make_struct, request, Call::Intrinsic)},
        output.type(), 6, NameMangling::C, Halide::DeviceAPI::CUDA);
    output = stage;
    make_strided(input);
    make_dense(weights);
    make_strided(output);
  }

  // Rounded up to a block.
  Expr output_channels() const { return weights.dim(2).extent() * kWeightBlock; }

  int packed_channels() const { return has_form("packed3") ? 3 : has_form("packed4") ? 4 : 0; }

  Window read_window() {
    Window window{{}, known("padding_mode", padding_mode)};
    for (size_t i = 0; i < 3; ++i) {
      const std::string axis = "_" + std::to_string(i);
      // Bounds inference needs to know the signs.
      window.axes[i] = {known("kernel" + axis, kernel[i]),
                        max(known("stride" + axis, stride[i]), 1),
                        max(known("dilation" + axis, dilation[i]), 1),
                        known("padding" + axis, padding[i]), known("size" + axis, size[i])};
      if (i < 2 && (has_form("step1") || has_form("step2"))) {
        window.axes[i].stride = has_form("step1") ? 1 : 2;
        window.axes[i].dilation = 1;
      }
      if (has_form("alongx") || has_form("alongy") || has_form("taps")) {
        window.axes[i].stride = window.axes[i].dilation = 1;
        if (i != (has_form("alongy") ? 1 : 0)) window.axes[i].kernel = 1;
      }
    }
    if (packed_channels() > 0) window.axes[0].stride = 1;
    const std::vector<int> given = window_of_form();
    for (size_t i = 0; i < 3 && !given.empty(); ++i) {
      Window::Axis& axis = window.axes[i];
      axis = given[i] > 0 ? Window::Axis{given[i], given[3], 1, axis.padding, axis.size}
                          : Window::Axis{1, 1, 1, 0, 1};
    }
    return window;
  }

  // The kernel's x, y and z (0 for an image), then its stride. Empty if the form leaves them open.
  std::vector<int> window_of_form() const {
    for (const std::string pattern : {"NxN", "NxNsN", "NxNxN", "NxNxNsN"}) {
      std::vector<int> n = parsed_knobs().numbers_in(pattern);
      if (n.empty()) continue;
      if (pattern.find('s') == std::string::npos) n.push_back(1);
      if (n.size() == 3) n.insert(n.begin(), 0);
      return {n[2], n[1], n[0], n[3]};
    }
    return {};
  }

  void constrain(Halide::OutputImageParam buffer, bool in_fours) const {
    constexpr int kChannel = 3;
    constexpr int kGroup = 4;
    make_strided(buffer);
    if (const std::vector<int> given = window_of_form(); !given.empty() && given[2] == 0) {
      buffer.dim(2).set_extent(1);
    }
    int dense = has_form("interleaved") ? kChannel : 0;
    if (has_form("depthwise") || has_form("groups4")) {
      buffer.dim(kChannel).set_extent(1);
      if (dense == kChannel) dense = kGroup;
    }
    buffer.dim(dense).set_stride(1);
    if (const int channels = packed_channels(); channels > 0) {
      buffer.dim(0).set_stride(channels);
      buffer.dim(kGroup).set_extent(channels);
    }
    if (in_fours) {
      // A single channel's stride is never used.
      make_aligned(buffer, dense, 4, dense == kGroup ? kChannel : -1);
    }
  }
};

// Forms: "planar" has dense rows, and "interleaved" any strides. "staged" has no stride or
// dilation, and little input under a row of the output.
class Im2colGenerator : public KernelGenerator<Im2colGenerator> {
 public:
  Input<Buffer<void, 6>> input{"input"};
  Input<int[3]> kernel{"kernel"};
  Input<int[3]> stride{"stride"};
  Input<int[3]> dilation{"dilation"};
  Input<int[3]> padding{"padding"};
  Input<int> padding_mode{"padding_mode"};
  Output<Buffer<void, 6>> output{"output"};

  void configure() {
    input.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_strided(input);
    if (has_form("planar")) Layout(input, 3).make_planar();
    Window window{{}, padding_mode};
    for (size_t i = 0; i < 3; ++i) {
      window.axes[i] = {max(kernel[i], 1), max(stride[i], 1), max(dilation[i], 1), padding[i], {}};
      if (has_form("staged")) window.axes[i].stride = window.axes[i].dilation = 1;
    }
    Im2col unfold(input, window, has_form("staged"));
    output = unfold.output;
    make_dense(output);
    schedule_for_target(unfold);
  }
};

// Form: "strided".
class PackWeightsGenerator : public KernelGenerator<PackWeightsGenerator> {
 public:
  Input<Buffer<void, 4>> weight{"weight"};
  Input<Buffer<void, 2>> bias{"bias"};
  Input<bool> has_bias{"has_bias"};
  Output<Buffer<void, 4>> output{"output"};

  void configure() {
    weight.set_type(element);
    bias.set_type(element);
    output.set_type(element);
  }

  void generate() {
    make_strided(weight);
    make_strided(bias);
    PackWeights pack(weight, bias, has_bias);
    output = pack.output;
    output.dim(0).set_extent(kWeightBlock);
    make_dense(output);
    schedule_for_target(pack);
  }
};

// The element is the type that tensor cores take. Forms: "whole" values, or float32 in two "parts".
class PackTilesGenerator : public KernelGenerator<PackTilesGenerator> {
 public:
  Input<Buffer<float, 4>> weights{"weights"};
  Input<int> inputs{"inputs"};
  Input<int> slot_chunks{"slot_chunks"};
  Input<int> patch_taps{"patch_taps"};
  Output<Buffer<int32_t, 4>> output{"output"};

  void generate() {
    weights.dim(0).set_extent(kWeightBlock);
    make_dense(weights);
    PackTiles pack(weights, {max(inputs, 1), max(slot_chunks, 1), max(patch_taps, 1)}, element,
                   has_form("parts"));
    output = pack.output;
    output.dim(0).set_extent(PackTiles::kTileWords * (has_form("parts") ? 2 : 1));
    make_dense(output);
    schedule_for_gpu(pack);
  }
};

}  // namespace foveal

HALIDE_REGISTER_GENERATOR(foveal::ConvGenerator, conv)
HALIDE_REGISTER_GENERATOR(foveal::Im2colGenerator, im2col)
HALIDE_REGISTER_GENERATOR(foveal::PackWeightsGenerator, pack_weights)
HALIDE_REGISTER_GENERATOR(foveal::PackTilesGenerator, pack_tiles)
