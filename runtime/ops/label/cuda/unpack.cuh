// In place of all other steps, where a clean-up has nothing to remove: the mask as bytes.
#pragma once

#include "runtime/ops/label/cuda/foreground.cuh"

namespace foveal::cuda {

FOVEAL_KERNEL(pack_mask, Plan, plan, kBlockThreads) { pack_word(plan, OwnWord(plan)); }

// A thread takes eight pixels.
FOVEAL_KERNEL(unpack_mask, Plan, plan, kBlockThreads) {
  const Size& size = plan.job.size;
  const int across = (size.width + 7) / 8;
  const int row = global_index() / across;
  const int x = global_index() % across * 8;
  if (row >= size.rows()) return;
  const uint32_t word = Image<false>(plan).word(x / kWordBits, row).set;
  const uint64_t flags = bytes_of_bits(word >> x % kWordBits);
  uint8_t* out =
      plan.job.cleaned.image.data + int64_t{blockIdx.y} * size.pixels() + row * size.width + x;
  if (x + 8 <= size.width && reinterpret_cast<uintptr_t>(out) % 8 == 0) {
    *reinterpret_cast<uint64_t*>(out) = flags;
    return;
  }
  for (int i = 0; i < min(8, size.width - x); ++i) out[i] = flags >> 8 * i;
}

}  // namespace foveal::cuda
