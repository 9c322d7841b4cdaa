// Writes a row of the label image from its mask and the labels of its runs.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#ifdef __x86_64__
#include <immintrin.h>
#endif

#include "runtime/ops/label/cpu/runs.h"

namespace foveal::cpu {

// `labels` holds one unused entry, then a label per run, then room for this many more.
constexpr int kPaintSlack = 8;

inline void paint_pixels(const MaskRow& row, const int32_t* labels, int first_word, int width,
                         int32_t* out) {
  for (int index = first_word; index < row.size; ++index) {
    const Pixels<Word> pixels = row[index];
    int32_t* word_out = out + int64_t{index} * kWordBits;
    const int count = std::min(kWordBits, width - index * kWordBits);
    if (pixels.set == 0 && count > 8) {
      std::fill_n(word_out, count, 0);
      continue;
    }
    for (int bit = 0; bit < count; ++bit) {
      labels += pixels.starts >> bit & 1;
      word_out[bit] = *labels & -static_cast<int32_t>(pixels.set >> bit & 1);
    }
  }
}

#ifdef __x86_64__

// Byte i of entry b counts the bits of b up to and including bit i.
constexpr std::array<uint64_t, 256> kRunningCounts = [] {
  std::array<uint64_t, 256> table{};
  for (unsigned byte = 0; byte < table.size(); ++byte) {
    uint64_t count = 0;
    for (unsigned bit = 0; bit < 8; ++bit) {
      count += byte >> bit & 1;
      table[byte] |= count << (8 * bit);
    }
  }
  return table;
}();

// A label image that the cache cannot hold is better written past it, which spares reading it
// first.
__attribute__((target("avx2"))) inline void store_eight(bool past_cache, __m256i* target,
                                                        __m256i labels) {
  if (!past_cache) {
    _mm256_storeu_si256(target, labels);
    return;
  }
  auto* halves = reinterpret_cast<__m128i*>(target);
  _mm_stream_si128(halves, _mm256_castsi256_si128(labels));
  _mm_stream_si128(halves + 1, _mm256_extracti128_si256(labels, 1));
}

// Eight pixels take their labels with one shuffle, however many runs they hold.
__attribute__((target("avx2,popcnt"))) inline void paint_vectors(bool large, const MaskRow& row,
                                                                 const int32_t* labels, int width,
                                                                 int32_t* out) {
  const __m256i to_sign = _mm256_setr_epi32(31, 30, 29, 28, 27, 26, 25, 24);
  const int whole_words = width / kWordBits;
  const bool past_cache = large && reinterpret_cast<uintptr_t>(out) % sizeof(__m128i) == 0;
  auto* target = reinterpret_cast<__m256i*>(out);
  for (int index = 0; index < whole_words; ++index) {
    const Pixels<Word> pixels = row[index];
    if (pixels.starts == 0 && pixels.set + 1 <= 1) {  // All background, or all of one run.
      const __m256i label = _mm256_set1_epi32(pixels.set == 0 ? 0 : *labels);
      for (int i = 0; i < 8; ++i) store_eight(past_cache, target++, label);
      continue;
    }
    for (int shift = 0; shift < kWordBits; shift += 8) {
      labels += pixels.starts >> shift & 1;  // The shuffle reaches only seven runs further.
      const unsigned starts = pixels.starts >> shift & 0xfe;
      const __m256i runs =
          _mm256_cvtepu8_epi32(_mm_cvtsi64_si128(static_cast<int64_t>(kRunningCounts[starts])));
      const __m256i near = _mm256_loadu_si256(reinterpret_cast<const __m256i*>(labels));
      const __m256i bits = _mm256_set1_epi32(static_cast<int32_t>(pixels.set >> shift));
      const __m256i set = _mm256_srai_epi32(_mm256_sllv_epi32(bits, to_sign), 31);
      store_eight(past_cache, target++,
                  _mm256_and_si256(_mm256_permutevar8x32_epi32(near, runs), set));
      labels += count_bits(starts);
    }
  }
  paint_pixels(row, labels, whole_words, width, out);
}

#endif

// After the last row: stores that went past the cache are not ordered with the others.
inline void finish_painting() {
#ifdef __x86_64__
  _mm_sfence();
#endif
}

inline void paint_row([[maybe_unused]] bool use_avx2, [[maybe_unused]] bool large,
                      const MaskRow& row, const int32_t* labels, int width, int32_t* out) {
#ifdef __x86_64__
  if (use_avx2) {
    paint_vectors(large, row, labels, width, out);
    return;
  }
#endif
  paint_pixels(row, labels, 0, width, out);
}

}  // namespace foveal::cpu
