// The family "tensor", as an extern stage: describes the tensors to its kernels, and queues them.
#include <HalideRuntime.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <limits>
#include <optional>
#include <string>

#include "runtime/core/call.h"
#include "runtime/cuda/embed.h"
#include "runtime/ops/conv/cuda/tiling.h"

FOVEAL_EMBEDDED(fvl_conv_mma)
FOVEAL_EMBEDDED(fvl_conv_wgmma)

namespace foveal::cuda {
namespace {

Module mma_module{fvl_conv_mma_fatbin}, wgmma_module{fvl_conv_wgmma_fatbin};

enum : uint8_t { kChannel = 3, kGroup, kImage, kRank };

// NOLINTNEXTLINE(performance-no-int-to-ptr): Halide keeps device addresses as integers.
char* data_of(const halide_buffer_t& buffer) { return reinterpret_cast<char*>(buffer.device); }

Strides strides_of(const halide_buffer_t& buffer) {
  return {buffer.dim[kChannel].stride, buffer.dim[kGroup].stride, buffer.dim[kImage].stride};
}

// Whether every pixel's channels are dense, and fill whole chunks.
bool is_in_chunks(const halide_buffer_t& buffer) {
  const int run = kChunkBytes / buffer.type.bytes();
  for (int axis = 0; axis < kRank; ++axis) {
    const halide_dimension_t& own = buffer.dim[axis];
    if (axis == kChannel ? own.stride != 1 || own.extent % run != 0
                         : own.extent > 1 && own.stride % run != 0) {
      return false;
    }
  }
  return buffer.device % kChunkBytes == 0;
}

TensorJob job_for(const halide_buffer_t& input, const halide_buffer_t& tiles,
                  const TensorRequest& request, const halide_buffer_t& output) {
  TensorJob job{};
  job.input = data_of(input);
  job.tiles = data_of(tiles);
  job.output = data_of(output);
  for (int i = 0; i < 3; ++i) {
    job.axes[i].input = input.dim[i].extent;
    job.axes[i].input_stride = input.dim[i].stride;
    job.axes[i].output_stride = output.dim[i].stride;
  }
  job.input_strides = strides_of(input);
  job.output_strides = strides_of(output);
  job.inputs = input.dim[kChannel].extent;
  job.outputs = output.dim[kChannel].extent;
  job.groups = Divisor(input.dim[kGroup].extent);
  job.pads_with_zeros = request.padding_mode == FOVEAL_PAD_ZEROS;
  job.mirrors = request.padding_mode == FOVEAL_PAD_REFLECT ? 1 : 0;
  job.activates = request.activation != FOVEAL_ACTIVATION_NONE;
  job.highest =
      request.activation == FOVEAL_ACTIVATION_RELU6 ? 6 : std::numeric_limits<float>::infinity();
  job.loads_chunks = is_in_chunks(input);
  job.stores_chunks = is_in_chunks(output);
  return job;
}

// Blocks can copy floats one by one. That pays if taps share them, or if few blocks read each.
bool needs_chunks(const halide_buffer_t& input, const TensorRequest& request, int outputs) {
  const bool is_shared = request.patch_taps > int64_t{request.stride[0]} * request.stride[1];
  return !is_in_chunks(input) && (input.type.bytes() == 2 || (!is_shared && outputs > 64));
}

// An input in scratch, with its channels last and padded to whole chunks.
class Gathered {
 public:
  Gathered(Call& call, Module& module, const halide_buffer_t& input) : buffer_(input) {
    const int run = kChunkBytes / input.type.bytes(), channels = input.dim[kChannel].extent;
    std::copy_n(input.dim, kRank, dimensions_.begin());
    dimensions_[kChannel].extent = divide_up(channels, run) * run;
    int size = 1;
    for (const int axis : {+kChannel, +kGroup, 0, 1, 2, +kImage}) {
      dimensions_.at(axis).stride = size;
      size *= dimensions_.at(axis).extent;
    }
    memory_ = make_scratch<char>(call, int64_t{size} * input.type.bytes());
    buffer_.dim = dimensions_.data();
    buffer_.device = reinterpret_cast<uint64_t>(memory_.get());

    GatherJob job{};
    job.input = data_of(input);
    job.copy = memory_.get();
    for (int axis = 0; axis < 3; ++axis) {
      job.extents[axis] = Divisor(input.dim[axis].extent);
      job.pixel_strides[axis] = input.dim[axis].stride;
    }
    job.strides = strides_of(input);
    job.channels = channels;
    job.pixels = size / dimensions_[0].stride;
    job.chunks = dimensions_[0].stride / run;
    job.group_chunks = Divisor(divide_up(channels, run));
    // Two lanes write a whole sector. More would read too little of a plane.
    const uint32_t lanes = std::min(job.chunks, job.strides.channel == 1 ? 8U : 2U);
    while (1U << job.lanes_log2 < lanes) ++job.lanes_log2;
    job.chunk_blocks = Divisor(divide_up(job.chunks, 1U << job.lanes_log2));
    const auto blocks =
        divide_up<int64_t>(job.pixels, (kGatherThreads >> job.lanes_log2) * int64_t{kGatherTurns});
    void* argument = &job;
    launch(module, input.type.bytes() == 2 ? "gather_2" : "gather_4",
           {{blocks * job.chunk_blocks.value, 1, 1}, {kGatherThreads, 1, 1}}, &argument,
           call.stream());
  }

  const halide_buffer_t& buffer() const { return buffer_; }

 private:
  halide_buffer_t buffer_;
  std::array<halide_dimension_t, kRank> dimensions_;
  Scratch<char> memory_;
};

void convolve(Call& call, const halide_buffer_t& given, const halide_buffer_t& tiles,
              const TensorRequest& request, const halide_buffer_t& output) {
  const Device& device = call.device();
  // Code with wgmma runs on 9.0 alone.
  const Gpu gpu{device.multiprocessors(), device.shared_bytes(),
                device.compute_capability() == 90 && request.by_warps == 0};
  Module& module = gpu.has_wgmma ? wgmma_module : mma_module;
  std::optional<Gathered> gathered;
  if (needs_chunks(given, request, output.dim[kChannel].extent))
    gathered.emplace(call, module, given);
  const halide_buffer_t& input = gathered ? gathered->buffer() : given;
  const Problem problem{request, input.dim[kImage].extent, input.type.bytes(),
                        tiles.dim[0].extent * tiles.type.bytes() > kTileBytes};
  TensorJob job = job_for(input, tiles, request, output);
  const auto [block, shared_bytes] = tile(problem, gpu, job);

  const int64_t planes = int64_t{job.groups.value} * job.channel_blocks;
  const int64_t kept = job.parts.value > 1 ? job.parts.value * planes * job.pixels : 0;
  const auto parts = make_scratch<float>(call, kept * kChannelBlock);
  job.parts_of_sums = parts.get();

  const std::string operand = problem.in_two                         ? "full"
                              : problem.element_bytes == 4           ? "tf32"
                              : input.type.code == halide_type_float ? "float16"
                                                                     : "bfloat16";
  const auto queue = [&](const std::string& kernel, const Launch& shape) {
    void* argument = &job;
    launch(module, kernel.c_str(), shape, &argument, call.stream());
  };
  queue("convolve_" + operand + "_" + std::to_string(block.bands) + "x" +
            std::to_string(block.channels),
        {{std::min<int64_t>(job.items, gpu.multiprocessors), 1, 1},
         {block.threads(), 1, 1},
         shared_bytes});
  if (kept == 0) return;
  queue("add_" + operand,
        {{planes * divide_up<int64_t>(job.pixels, kAddingPixels), 1, 1}, {kAddingThreads, 1, 1}});
}

}  // namespace
}  // namespace foveal::cuda

// `input` and `output` are (x, y, z, c, g, n), and `numbers` a TensorRequest. The tuner's
// candidates call it.
extern "C" __attribute__((visibility("default"))) int fvl_stage_conv(
    foveal::Call* call, const halide_buffer_t* input, const halide_buffer_t* tiles,
    const int* numbers, const halide_buffer_t* output) noexcept {
  if (output->is_bounds_query()) return 0;
  foveal::TensorRequest request{};
  std::memcpy(&request, numbers, sizeof request);
  return call->capture([&] { foveal::cuda::convolve(*call, *input, *tiles, request, *output); });
}
