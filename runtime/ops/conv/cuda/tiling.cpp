#include "runtime/ops/conv/cuda/tiling.h"

#include <algorithm>
#include <array>
#include <numeric>
#include <optional>

#include "runtime/core/error.h"
#include "runtime/core/view.h"
#include "runtime/ops/conv/limits.h"

namespace foveal::cuda {
namespace {

// kernels.cu has a kernel for each number of bands and channels. The first is the smallest.
constexpr std::array<BlockShape, 13> kBlockShapes{{{1, 1, 32},
                                                   {2, 1, 32},
                                                   {3, 1, 32},
                                                   {1, 1, 64},
                                                   {2, 1, 64},
                                                   {3, 1, 64},
                                                   {1, 1, 128},
                                                   {2, 1, 128},
                                                   {3, 1, 128},
                                                   {2, 2, 32},
                                                   {3, 2, 32},
                                                   {2, 2, 64},
                                                   {3, 2, 64}}};

int64_t ceiling(int64_t value, int64_t divisor) { return (value + divisor - 1) / divisor; }

// Outputs whose taps fall on each other's are put in one strip, so that dilation leaves no gaps.
void lay_taps(const TensorRequest& request, int index, bool shares, PatchAxis& axis) {
  const int kernel = request.kernel[index];
  axis.output = request.size[index];
  axis.stride = axis.gap = request.stride[index];
  axis.dilation = request.dilation[index];
  axis.padding = request.padding[index];
  axis.slot_step = 1;
  (shares ? axis.taps : axis.passes) = Divisor(kernel);
  if (axis.taps.value == 1) return;
  const uint32_t common = std::gcd(axis.stride, axis.dilation);
  axis.phases = Divisor(std::min<int64_t>(axis.dilation / common, axis.output));
  axis.slot_step = axis.stride / common;
  axis.gap = axis.dilation;
}

// Into even strips of up to `longest` outputs.
struct Cut {
  int64_t strips, span, slots;

  Cut(const PatchAxis& axis, int64_t longest) {
    const int64_t in_phase = ceiling(axis.output, axis.phases.value);
    const int64_t count = ceiling(in_phase, longest);
    strips = count * axis.phases.value;
    span = ceiling(in_phase, count);
    slots = (span - 1) * axis.slot_step + axis.taps.value;
  }

  void apply(PatchAxis& axis) const {
    axis.strips = Divisor(strips), axis.span = Divisor(span), axis.slots = Divisor(slots);
  }
};

constexpr int64_t kLongestSpan = 1024;

// Wide strips have long rows, and narrow ones few slots above and below a block's pixels.
Cut cut_rows(const PatchAxis& x, const PatchAxis& y, int row_overhead) {
  constexpr double kPixels = 192;
  const auto cost = [&](const Cut& cut) {
    const double rows = kPixels / static_cast<double>(cut.span) * y.slot_step + y.taps.value - 1;
    return static_cast<double>(cut.strips * cut.span) *
           (kPixels * x.taps.value * y.taps.value +
            rows * static_cast<double>(cut.slots + row_overhead));
  };
  Cut best(x, y.taps.value > 1 ? 16 : kLongestSpan);
  for (const int64_t longest : {32, 64, 14, 8}) {
    if (const Cut cut(x, longest); y.taps.value > 1 && cost(cut) < cost(best)) best = cut;
  }
  return best;
}

void lay_patches(const Problem& problem, TensorJob& job) {
  const TensorRequest& request = problem.request;
  auto& [x, y, z] = job.axes;
  lay_taps(request, 0, request.patch_taps > 1, x);
  lay_taps(request, 1, request.patch_taps > request.kernel[0], y);
  lay_taps(request, 2, false, z);
  const bool is_planar = job.input_strides.channel != 1;
  cut_rows(x, y, is_planar ? 32 / problem.element_bytes : 0).apply(x);
  Cut(y, kLongestSpan).apply(y);
  Cut(z, 1).apply(z);
  job.pixels = static_cast<uint32_t>(problem.images * z.output * y.strips.value * y.span.value *
                                     x.strips.value * x.span.value);

  const int width = request.slot_chunks;
  job.slot_chunks = Divisor(width);
  job.slices =
      Divisor(ceiling(int64_t{job.inputs} * problem.element_bytes, int64_t{width} * kChunkBytes));
  job.patches = job.slices.value * x.passes.value * y.passes.value * z.passes.value;
  job.patch_steps = divide_up(request.patch_taps * width, kStepChunks);
  job.last_fragments = (request.patch_taps * width - 1) % kStepChunks / 2 + 1;
  job.channel_blocks = divide_up(job.outputs, kChannelBlock);
  while (!is_planar && 1 << job.slot_lanes_log2 < width) ++job.slot_lanes_log2;
  // Eight neighbouring pixels are read at once. With an odd pitch they lie in different banks, and
  // with the right length of a row also where they pass its end.
  job.column_slots = Divisor(x.slot_step);
  job.slot_bytes = width * kChunkBytes;
  job.column_padding = x.slot_step * width % 2 == 0 ? kChunkBytes : 0;
  job.row_bytes = bytes_to(job, 0, x.slots.value);
  for (uint32_t padding = 0; padding < kStepBytes; padding += kChunkBytes) {
    if ((y.slot_step * (job.row_bytes + padding) - bytes_to(job, 0, x.span.value * x.slot_step)) %
            kStepBytes !=
        0)
      continue;
    job.row_bytes += padding;
    break;
  }
}

// The most under any run of so many pixels.
struct Patch {
  int64_t rows, slots, bytes;

  Patch(const TensorJob& job, int64_t pixels) {
    const auto& [x, y, z] = job.axes;
    const int64_t across = x.span.value, down = y.span.value;
    const auto ends = [&](int64_t period) {
      return std::min<int64_t>(period % pixels == 0   ? 0
                               : pixels % period == 0 ? pixels / period - 1
                                                      : ceiling(pixels - 1, period),
                               job.pixels / period - 1);
    };
    const int64_t row_ends = ends(across), strip_ends = ends(across * down);
    const int64_t strip_extra = std::max<int64_t>(y.slots.value - down * y.slot_step, 0);
    const int64_t row_extra =
        std::max<int64_t>(int64_t{y.slot_step} * x.slots.value - across * x.slot_step, 0);
    slots = (pixels - 1) * x.slot_step + row_ends * row_extra +
            strip_ends * strip_extra * x.slots.value + window_slots(job);
    rows = row_ends * y.slot_step + strip_ends * strip_extra + y.taps.value;
    const int64_t pitch = bytes_to(job, 0, x.slot_step), row = job.row_bytes;
    bytes = (pixels - 1) * pitch +
            row_ends * std::max<int64_t>(y.slot_step * row - across * pitch, 0) +
            (strip_ends * strip_extra + y.taps.value - 1) * row + bytes_to(job, 0, x.taps.value);
  }
};

struct Choice {
  BlockShape block;
  int pixels, parts;
};

class Tiler {
 public:
  Tiler(const Problem& problem, const Gpu& gpu, TensorJob& job)
      : problem_(problem),
        gpu_(gpu),
        job_(job),
        fewest_parts_(divide_up<int>(static_cast<int>(job.patches),
                                     kMostPartSteps / static_cast<int>(job.patch_steps))),
        most_parts_(std::min<int>(static_cast<int>(job.patches), kMostParts)) {}

  // The quickest that the knobs allow, if any fits.
  std::optional<Choice> quickest(const TensorRequest& knobs) const {
    std::optional<Choice> best;
    double least = 0;
    for (const BlockShape& block : kBlockShapes) {
      if ((problem_.in_two && (block.bands > 1 || block.channels > 64)) ||
          (knobs.pixels > 0 && knobs.pixels != block.pixels()) ||
          (knobs.channels > 0 && knobs.channels != block.channels)) {
        continue;
      }
      const Patch patch(job_, block.pixels());
      if (shared_bytes(block, patch, 2, 2) > gpu_.shared_bytes) continue;
      const int64_t tiles = tiles_of(block, block.pixels());
      const int first = std::clamp(knobs.parts, fewest_parts_, most_parts_);
      for (int parts = first; parts <= (knobs.parts > 0 ? first : most_parts_); ++parts) {
        if (parts > first && tiles * parts > 2L * gpu_.multiprocessors) break;
        const double own = cycles(block, patch, tiles, parts);
        if (!best || own < least) best = {block, block.pixels(), parts}, least = own;
      }
    }
    return best;
  }

  // For patches so large that a block can take only some of its pixels.
  Choice smallest() const {
    const BlockShape& block = kBlockShapes[0];
    for (int pixels = block.pixels(); pixels > 0; pixels /= 2) {
      if (shared_bytes(block, Patch(job_, pixels), 2, 1) <= gpu_.shared_bytes)
        return {block, pixels, fewest_parts_};
    }
    fail(FOVEAL_INTERNAL_ERROR, "no patch fits ", gpu_.shared_bytes, " bytes of shared memory");
  }

  Tiling apply(const Choice& choice) const {
    const BlockShape& block = choice.block;
    job_.multiplying_warps = block.teams * (kTeamThreads / kWarpThreads);
    job_.block_pixels = choice.pixels;
    job_.parts = Divisor(choice.parts);
    job_.channel_tiles = Divisor(ceiling(job_.outputs, block.channels));
    job_.items = static_cast<uint32_t>(tiles_of(block, choice.pixels) * choice.parts);

    // The ring that looks fewer steps ahead grows first. Neither needs more than the block's work.
    const Patch patch(job_, choice.pixels);
    const int64_t steps = job_.patch_steps;
    const int64_t all =
        ceiling(job_.items, gpu_.multiprocessors) * ceiling(job_.patches, choice.parts);
    const auto fits = [&](int weights, int patches) {
      return weights <= std::clamp<int64_t>(all * steps, 2, kMostBuffers) &&
             patches <= std::min<int64_t>(all, kMostBuffers) &&
             shared_bytes(block, patch, weights, patches) <= gpu_.shared_bytes;
    };
    int weights = 2, patches = 1;
    for (;;) {
      const bool more_weights = fits(weights + 1, patches);
      if (fits(weights, patches + 1) && (!more_weights || (patches - 1) * steps < weights)) {
        ++patches;
      } else if (more_weights) {
        ++weights;
      } else {
        break;
      }
    }
    job_.shared = layout(block, patch, weights, patches);
    return {block, job_.shared.zeros + kChunkBytes};
  }

 private:
  int64_t weight_bytes(const BlockShape& block) const {
    return int64_t{block.channels} * kStepBytes * (problem_.in_two ? 2 : 1);
  }

  SharedLayout layout(const BlockShape& block, const Patch& patch, int weights, int patches) const {
    int64_t end = weights * weight_bytes(block);
    const auto take = [&](int64_t bytes) {
      const int64_t start = std::min(end, kMostElements / 2);
      end += ceiling(bytes, kChunkBytes) * kChunkBytes;
      return static_cast<int32_t>(start);
    };
    return {weights,
            patches,
            static_cast<int32_t>(patch.bytes),
            take(kBarrierBytes),
            take((job_.patch_steps + int64_t{1}) * kStepChunks * 4),  // It is read one step ahead.
            take(patch.rows * int64_t{sizeof(RowStart)}),
            take(patch.slots * int64_t{sizeof(SlotCopy)}),
            take(patch.bytes * patches),
            take(kChunkBytes)};
  }

  int shared_bytes(const BlockShape& block, const Patch& patch, int weights, int patches) const {
    return layout(block, patch, weights, patches).zeros + kChunkBytes;
  }

  int64_t tiles_of(const BlockShape& block, int pixels) const {
    return ceiling(job_.pixels, pixels) * ceiling(job_.outputs, block.channels) * job_.groups.value;
  }

  // Fitted to the times of every block and number of parts, for 50 layers on a Hopper GPU.
  double cycles(const BlockShape& block, const Patch& patch, int64_t tiles, int parts) const {
    const auto real = [](int64_t number) { return static_cast<double>(number); };
    const double channels = block.channels * (gpu_.has_wgmma ? 1 : 2), steps = job_.patch_steps;
    const double team =
        block.bands * (problem_.in_two ? 4.7 * channels + 140 : 1.4 * channels + 105);
    const double weights = real(weight_bytes(block));
    const double spare_buffers = (gpu_.shared_bytes - shared_bytes(block, patch, 2, 2)) / weights;
    const double step = std::max({block.teams * team, team + 150, 1250 / (1 + spare_buffers)});

    const double chunks = real(patch.slots) * job_.slot_chunks.value;
    const double per_chunk = job_.loads_chunks ? 0.2 : 1;
    const double loading = 320 + chunks * per_chunk * (block.teams == 2 ? 0.6 : 1);
    const double busy_share = std::min(real(tiles * parts) / gpu_.multiprocessors, 1.0);
    const double fetching = (chunks * kChunkBytes + weights * steps) * busy_share / 40;

    const double per_sum = parts > 1            ? 0.055
                           : job_.stores_chunks ? 0.014 * problem_.element_bytes
                                                : 0.18;
    const double item =
        real(ceiling(job_.patches, parts)) * std::max({step * steps, loading, fetching}) + 1770 +
        block.pixels() * block.channels * per_sum;
    const double sums = real(job_.pixels) * job_.groups.value * job_.outputs;
    return real(ceiling(tiles * parts, gpu_.multiprocessors)) * item + 0.35 * loading +
           (parts > 1 ? 1200 + sums * parts / 500 : 0);
  }

  const Problem& problem_;
  const Gpu& gpu_;
  TensorJob& job_;
  const int fewest_parts_, most_parts_;
};

}  // namespace

Tiling tile(const Problem& problem, const Gpu& gpu, TensorJob& job) {
  lay_patches(problem, job);
  const Tiler tiler(problem, gpu, job);
  // A table's row also serves other shapes than its own, for which its block may be too large.
  std::optional<Choice> choice = tiler.quickest(problem.request);
  if (!choice) choice = tiler.quickest({});
  return tiler.apply(choice ? *choice : tiler.smallest());
}

}  // namespace foveal::cuda
