// The types that tensor cores multiply.
#pragma once

#include <cstdint>
#include <type_traits>

#include "runtime/ops/conv/cuda/job.h"

namespace foveal::cuda {

// kFull is float32 as two TF32 values.
enum class Operand : uint8_t { kFull, kTf32, kFloat16, kBfloat16 };

template <Operand kOperand>
struct Traits {
  static constexpr int kBytes = kOperand <= Operand::kTf32 ? 4 : 2;
  using Bits = std::conditional_t<kBytes == 4, uint32_t, uint16_t>;
  static constexpr int kRun = kChunkBytes / kBytes;
  static constexpr int kTilePitch = (kOperand == Operand::kFull ? 2 : 1) * kTileBytes;
};

}  // namespace foveal::cuda
