// The mask of generators/label/foreground.h for the commonest types. A tile's block packs its own,
// so that its unions hide the other blocks' reads.
#pragma once

#include "runtime/ops/label/cuda/image.cuh"

namespace foveal::cuda {

class Packer {
 public:
  __device__ Packer(const Plan& plan, const OwnWord& at)
      : cut_(plan.cut), at_(at), size_(plan.job.size), image_(cut_.image.of_image(blockIdx.y)) {}

  // The thread's word. Whole warps must ask.
  __device__ uint32_t word() const {
    const int pixels = at_.y < size_.height ? max(size_.width - at_.word_x * kWordBits, 0) : 0;
    const uint32_t bits = image_.elements.size == 4 ? of_floats() : of_integers(pixels);
    return (cut_.inverts ? ~bits : bits) & __funnelshift_lc(~0U, 0, pixels);
  }

 private:
  __device__ float threshold(float of_all) const {
    return cut_.thresholds != nullptr ? cut_.thresholds[int64_t{blockIdx.y} * cut_.threshold_stride]
                                      : of_all;
  }

  __device__ uint32_t of_floats() const {
    const float above = threshold(cut_.above), below = cut_.below;
    return by_ballots<float>([&](float value) { return value > above || value < below; });
  }

  __device__ uint32_t of_integers(int pixels) const {
    const float given = threshold(cut_.above);
    const int above = isnan(given) ? INT32_MAX : __float2int_rd(given);
    const auto passes = [&](int value) { return value > above; };
    if (image_.elements.size == 2) return by_ballots<uint16_t>(passes);
    if (!cut_.is_aligned) return by_ballots<uint8_t>(passes);
    if (above < 0) return ~0U;
    const auto* vectors = reinterpret_cast<const uint4*>(
        image_.elements.data + at_.row * image_.row_stride + at_.word_x * kWordBits);
    const uint4 left = pixels > 0 ? vectors[0] : uint4{},
                right = pixels > 16 ? vectors[1] : uint4{};
    uint32_t bits = 0;
    for (const uint32_t four :
         {right.w, right.z, right.y, right.x, left.w, left.z, left.y, left.x}) {
      // The product gathers the four flags in its top bits.
      const uint32_t flags = __vsetgtu4(four, min(above, 255) * 0x01010101U);
      bits = __funnelshift_l(flags * 0x10204080U, bits, 4);
    }
    return bits;
  }

  // The warp's lanes read the pixels of each of their words in turn.
  template <typename Pixel, typename Passes>
  __device__ uint32_t by_ballots(Passes passes) const {
    constexpr int kLines = kWarpThreads / kTileWords;
    const int own_line = lane_index() / kTileWords;
    const int x = at_.tile_x * kTileWidth + lane_index();
    const Pixel* pixels = reinterpret_cast<const Pixel*>(image_.elements.data) +
                          (at_.row - own_line) * image_.row_stride + x;
    const int lines = min(kLines, size_.height - (at_.y - own_line));
    const auto pack = [&](auto read) {
      Pixel held[kTileWords]{};
#pragma unroll
      for (int column = 0; column < kTileWords; ++column) held[column] = read(column * kWordBits);
      uint32_t word = 0;
#pragma unroll
      for (int column = 0; column < kTileWords; ++column) {
        const uint32_t flags = __ballot_sync(~0U, passes(held[column]));
        if (column == at_.column) word = flags;
      }
      return word;
    };
    uint32_t own = 0;
    if (lines == kLines && size_.width - at_.tile_x * kTileWidth >= kTileWidth) {
#pragma unroll
      for (int line = 0; line < kLines; ++line, pixels += image_.row_stride) {
        const uint32_t word = pack([&](int offset) { return pixels[offset]; });
        if (line == own_line) own = word;
      }
      return own;
    }
#pragma unroll 1
    for (int line = 0; line < lines; ++line, pixels += image_.row_stride) {
      const uint32_t word =
          pack([&](int offset) { return offset < size_.width - x ? pixels[offset] : Pixel{}; });
      if (line == own_line) own = word;
    }
    return own;
  }

  const Cut& cut_;
  const OwnWord& at_;
  const Size& size_;
  const Source image_;
};

// The thread's word, which it also stores in the mask.
__device__ inline Word pack_word(const Plan& plan, const OwnWord& at) {
  const uint32_t set = Packer(plan, at).word();
  if (at.inside(plan)) *Image<false>(plan).mask(at.word_x, at.row) = set;
  return {set};
}

}  // namespace foveal::cuda
