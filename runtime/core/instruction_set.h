// The CPU instruction sets that kernels are compiled for. tools/kernels/targets.py lists their
// features for Halide, in the same order.
#pragma once

#include <cstdint>

namespace foveal {

enum class InstructionSet : uint8_t { kBaseline, kAvx2, kAvx512 };
constexpr int kInstructionSets = 3;

// The named one, or for null the best; it must be in this build and run on this machine.
InstructionSet choose_instruction_set(const char* name);

}  // namespace foveal
