// The family "tensor", as an extern stage: describes the tensors to its kernels, and queues them.
#include <HalideRuntime.h>

#include <algorithm>
#include <cstring>
#include <limits>
#include <string>

#include "runtime/core/call.h"
#include "runtime/cuda/embed.h"
#include "runtime/ops/conv/cuda/tiling.h"

FOVEAL_EMBED(fvl_conv_mma)
FOVEAL_EMBED(fvl_conv_wgmma)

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

void convolve(Call& call, const halide_buffer_t& input, const halide_buffer_t& tiles,
              const TensorRequest& request, const halide_buffer_t& output) {
  const Device& device = call.device();
  // Code with wgmma runs on 9.0 alone.
  const Gpu gpu{device.multiprocessors(), device.shared_bytes(),
                device.compute_capability() == 90 && request.by_warps == 0};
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
    launch(gpu.has_wgmma ? wgmma_module : mma_module, kernel.c_str(), shape, &argument,
           call.stream());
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
