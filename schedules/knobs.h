// The numbers that steer a schedule. They change speed, never meaning.
#pragma once

#include <Halide.h>

#include <map>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace foveal {

// `text` is like "tile_x:4,rows:8".
inline std::map<std::string, int> parse_numbers(const std::string& text) {
  std::map<std::string, int> values;
  std::istringstream items(text);
  for (std::string item; std::getline(items, item, ',');) {
    const size_t colon = item.find(':');
    values[item.substr(0, colon)] = std::stoi(item.substr(colon + 1));
  }
  return values;
}

class Knobs {
 public:
  Knobs(const std::string& text, const Halide::Target& target)
      : values_(parse_numbers(text)), target_(target) {}

  int operator[](const std::string& name) const {
    const auto found = values_.find(name);
    if (found == values_.end()) throw std::invalid_argument("the schedule needs the knob " + name);
    return found->second;
  }

  // How many 32-bit values fill one of the CPU's vectors.
  int lanes() const { return target_.natural_vector_size<float>(); }

 private:
  std::map<std::string, int> values_;
  Halide::Target target_;
};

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

// Keeps all of a small Func in the registers of the GPU thread that runs `level`.
inline void unroll_into_registers(Halide::Func func, const Halide::LoopLevel& level,
                                  const std::vector<Halide::Var>& unrolled) {
  func.compute_at(level).store_in(Halide::MemoryType::Register);
  for (const Halide::Var& var : unrolled) func.unroll(var);
}

}  // namespace foveal
