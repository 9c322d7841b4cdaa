// The tensor cores' instructions: wgmma where the code is for sm_90a, and otherwise mma.sync. For
// both, a warp holds 16 pixels and their sums in the same registers.
#pragma once

#include "runtime/ops/conv/cuda/operands.cuh"
#include "runtime/ops/conv/cuda/ring.cuh"

namespace foveal::cuda {

// Two chunks of 16 rows. Each lane gives the address of one.
struct Fragment {
  uint32_t words[4];

  __device__ void load(uint32_t address) {
    asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0, %1, %2, %3}, [%4];"
                 : "=r"(words[0]), "=r"(words[1]), "=r"(words[2]), "=r"(words[3])
                 : "r"(address)
                 : "memory");
  }
};

constexpr int kStepFragments = kStepChunks / 2;

#define FOVEAL_FOUR(sums, i) \
  "+f"((sums)[i]), "+f"((sums)[(i) + 1]), "+f"((sums)[(i) + 2]), "+f"((sums)[(i) + 3])
#define FOVEAL_WORDS(fragment)                                                  \
  "r"((fragment).words[0]), "r"((fragment).words[1]), "r"((fragment).words[2]), \
      "r"((fragment).words[3])

#ifdef FOVEAL_HAS_WGMMA

// Products run on after they are issued. A batch of them ends with `end_batch`.
__device__ inline void end_batch() {
  asm volatile("wgmma.commit_group.sync.aligned;" ::: "memory");
}

// Until only so many batches are running.
template <int kLeft>
__device__ void finish_batches() {
  asm volatile("wgmma.wait_group.sync.aligned %0;" ::"n"(kLeft) : "memory");
}

// Between writing a register and a product that reads it.
__device__ inline void hand_over() { asm volatile("wgmma.fence.sync.aligned;" ::: "memory"); }

#define FOVEAL_SIXTEEN(sums, i)                                                 \
  FOVEAL_FOUR(sums, i), FOVEAL_FOUR(sums, (i) + 4), FOVEAL_FOUR(sums, (i) + 8), \
      FOVEAL_FOUR(sums, (i) + 12)
#define FOVEAL_FIRST_16 "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15"
#define FOVEAL_FROM_16 \
  ", %16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31"
#define FOVEAL_FROM_32 \
  ", %32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47"
#define FOVEAL_FROM_48 \
  ", %48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63"
#define FOVEAL_FIRST_32 FOVEAL_FIRST_16 FOVEAL_FROM_16
#define FOVEAL_FIRST_64 FOVEAL_FIRST_32 FOVEAL_FROM_32 FOVEAL_FROM_48
#define FOVEAL_WGMMA_AS(shape, types, operands, scales, ...)                       \
  asm volatile("wgmma.mma_async.sync.aligned." shape types " " operands scales ";" \
               : __VA_ARGS__                                                       \
               : FOVEAL_WORDS(pixels), "l"(weights), "n"(kAdds ? 1 : 0))
#define FOVEAL_WGMMA(shape, operands, ...)                                           \
  if constexpr (kOperand == Operand::kFloat16) {                                     \
    FOVEAL_WGMMA_AS(shape, "k16.f32.f16.f16", operands, ", 1, 1, 0", __VA_ARGS__);   \
  } else if constexpr (kOperand == Operand::kBfloat16) {                             \
    FOVEAL_WGMMA_AS(shape, "k16.f32.bf16.bf16", operands, ", 1, 1, 0", __VA_ARGS__); \
  } else {                                                                           \
    FOVEAL_WGMMA_AS(shape, "k8.f32.tf32.tf32", operands, ", 1, 1", __VA_ARGS__);     \
  }

template <Operand kOperand, bool kAdds, int kSums>
__device__ void issue(float (&sums)[kSums], const Fragment& pixels, uint64_t weights) {
  if constexpr (kSums == 16) {
    FOVEAL_WGMMA("m64n32", "{" FOVEAL_FIRST_16 "}, {%16, %17, %18, %19}, %20, %21",
                 FOVEAL_SIXTEEN(sums, 0))
  } else if constexpr (kSums == 32) {
    FOVEAL_WGMMA("m64n64", "{" FOVEAL_FIRST_32 "}, {%32, %33, %34, %35}, %36, %37",
                 FOVEAL_SIXTEEN(sums, 0), FOVEAL_SIXTEEN(sums, 16))
  } else {
    FOVEAL_WGMMA("m64n128", "{" FOVEAL_FIRST_64 "}, {%64, %65, %66, %67}, %68, %69",
                 FOVEAL_SIXTEEN(sums, 0), FOVEAL_SIXTEEN(sums, 16), FOVEAL_SIXTEEN(sums, 32),
                 FOVEAL_SIXTEEN(sums, 48))
  }
}

// Adds to `sums`, or else replaces them with, the products of a step's `fragment`th pixels and
// weights. `tiles` is the address of the step's.
template <Operand kOperand, bool kAdds = true, int kBands, int kSums>
__device__ void multiply(float (&sums)[kBands][kSums], const Fragment (&pixels)[kBands],
                         uint32_t tiles, int fragment) {
  constexpr uint64_t kSwizzled = uint64_t{1} << 62;
  const uint64_t weights = kSwizzled | uint64_t{Traits<kOperand>::kTilePitch / kChunkBytes} << 32 |
                           (tiles / kChunkBytes + 2 * fragment);
#pragma unroll
  for (int band = 0; band < kBands; ++band)
    issue<kOperand, kAdds>(sums[band], pixels[band], weights);
}

#else

__device__ inline void end_batch() {}
template <int kLeft>
__device__ void finish_batches() {}
__device__ inline void hand_over() {}

template <Operand kOperand>
__device__ void issue(float* sums, const Fragment& pixels, const uint32_t* weights) {
#define FOVEAL_MMA(types)                                                    \
  asm("mma.sync.aligned.m16n8" types                                         \
      ".f32 {%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};" \
      : FOVEAL_FOUR(sums, 0)                                                 \
      : FOVEAL_WORDS(pixels), "r"(weights[0]), "r"(weights[1]))
  if constexpr (kOperand == Operand::kFloat16) {
    FOVEAL_MMA("k16.row.col.f32.f16.f16");
  } else if constexpr (kOperand == Operand::kBfloat16) {
    FOVEAL_MMA("k16.row.col.f32.bf16.bf16");
  } else {
    FOVEAL_MMA("k8.row.col.f32.tf32.tf32");
  }
}

template <Operand kOperand, bool kAdds = true, int kBands, int kSums>
__device__ void multiply(float (&sums)[kBands][kSums], const Fragment (&pixels)[kBands],
                         uint32_t tiles, int fragment) {
  constexpr int kPitch = Traits<kOperand>::kTilePitch;
  const int row = lane_index() % kTileRows, chunk = 2 * fragment + lane_index() / kTileRows % 2;
  const uint32_t own = tiles + lane_index() / (2 * kTileRows) * kPitch + row * kStepBytes +
                       (chunk ^ row) * kChunkBytes;
#pragma unroll
  for (int tile = 0; tile < kSums / 4; tile += 2) {
    Fragment weights;
    weights.load(own + tile * kPitch);
#pragma unroll
    for (int band = 0; band < kBands; ++band) {
#pragma unroll
      for (int i = 0; i < 8 && !kAdds; ++i) sums[band][4 * tile + i] = 0;
      issue<kOperand>(&sums[band][4 * tile], pixels[band], &weights.words[0]);
      issue<kOperand>(&sums[band][4 * tile + 4], pixels[band], &weights.words[2]);
    }
  }
}

#endif

// Keeps the compiler from moving work on these across the instructions around it.
template <int kBands, int kSums>
__device__ void pin(float (&sums)[kBands][kSums]) {
#pragma unroll
  for (int i = 0; i < kBands * kSums; ++i)
    asm volatile("" : "+f"(sums[i / kSums][i % kSums])::"memory");
}

__device__ inline void pin(Fragment& fragment) {
#pragma unroll
  for (uint32_t& word : fragment.words) asm volatile("" : "+r"(word)::"memory");
}

}  // namespace foveal::cuda
