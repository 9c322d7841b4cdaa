// Directives that many schedules use.
#pragma once

#include <Halide.h>

#include <vector>

namespace foveal {

// Outputs can be smaller than a tile, which the default tail strategy would reject.
constexpr auto kGuard = Halide::TailStrategy::GuardWithIf;
constexpr auto kRoundUp = Halide::TailStrategy::RoundUp;

// Fuses adjacent loops, innermost first, into `fused`. On a GPU only the first axis of the grid
// is long enough for any size.
inline Halide::Stage fuse_all(Halide::Stage stage, const std::vector<Halide::VarOrRVar>& loops,
                              const Halide::VarOrRVar& fused) {
  stage.fuse(loops[0], loops[1], fused);
  for (size_t i = 2; i < loops.size(); ++i) stage.fuse(fused, loops[i], fused);
  return stage;
}

// A split's factor of at most `most`, which cuts the extent into even parts. A guard skips the
// steps past the end one by one, so a constant factor costs a short axis as much as a long one.
inline Halide::Expr even_part(const Halide::Expr& extent, const Halide::Expr& most) {
  const Halide::Expr last = Halide::max(extent, 1) - 1;
  return Halide::max(last / (last / Halide::max(most, 1) + 1) + 1, 1);
}

// Keeps all of a small Func in the registers of the GPU thread that runs `level`.
inline void unroll_into_registers(Halide::Func func, const Halide::LoopLevel& level,
                                  const std::vector<Halide::Var>& unrolled) {
  func.compute_at(level).store_in(Halide::MemoryType::Register);
  for (const Halide::Var& var : unrolled) func.unroll(var);
}

}  // namespace foveal
