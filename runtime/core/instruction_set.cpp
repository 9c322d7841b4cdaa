#include "runtime/core/instruction_set.h"

#include <array>
#include <string_view>

#include "runtime/core/error.h"
#include "runtime/core/variant.h"

namespace foveal {
namespace {

bool machine_runs(InstructionSet set) {
#ifdef __x86_64__
  __builtin_cpu_init();
  const bool avx2 = __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") &&
                    __builtin_cpu_supports("bmi") && __builtin_cpu_supports("bmi2") &&
                    __builtin_cpu_supports("popcnt");
  if (set == InstructionSet::kAvx2) return avx2;
  if (set == InstructionSet::kAvx512) {
    return avx2 && __builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512cd") &&
           __builtin_cpu_supports("avx512vl") && __builtin_cpu_supports("avx512bw") &&
           __builtin_cpu_supports("avx512dq");
  }
#endif
  return set == InstructionSet::kBaseline;
}

}  // namespace

InstructionSet choose_instruction_set(const char* name) {
  constexpr std::array<std::string_view, kInstructionSets> kNames{"baseline", "avx2", "avx512"};
  for (int index = kInstructionSets - 1; index >= 0; --index) {
    const auto set = static_cast<InstructionSet>(index);
    const bool built = kInstructionSetBuilt[index];
    if (name == nullptr ? !built || !machine_runs(set) : kNames[index] != name) continue;
    if (!built) fail(FOVEAL_UNSUPPORTED, "this build has no code for ", name);
    if (!machine_runs(set)) fail(FOVEAL_UNSUPPORTED, "this processor cannot run ", name);
    return set;
  }
  if (name == nullptr) fail(FOVEAL_UNSUPPORTED, "this build has no code for this processor");
  fail(FOVEAL_INVALID_ARGUMENT, "name is \"", name, "\", but must be baseline, avx2 or avx512");
}

}  // namespace foveal
