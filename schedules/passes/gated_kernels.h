// Halide can guard a store by data, but not the loads, sums and barriers that lead to it.
#pragma once

#include <Halide.h>

#include <string>
#include <utility>

namespace foveal {

// A lowering pass. The blocks of a GPU kernel that reads the one element of `buffer` do nothing
// while that is 0.
class GatedKernels : public Halide::Internal::IRMutator {
 public:
  explicit GatedKernels(std::string buffer) : buffer_(std::move(buffer)) {}

 protected:
  using IRMutator::visit;

  Halide::Expr visit(const Halide::Internal::Load* load) override {
    if (!in_kernel_ || load->name != buffer_) return IRMutator::visit(load);
    gate_ = load;
    return 1;
  }

  Halide::Internal::Stmt visit(const Halide::Internal::For* loop) override {
    namespace ir = Halide::Internal;
    if (loop->for_type != ir::ForType::GPUBlock) return IRMutator::visit(loop);
    const ir::ScopedValue<bool> inside(in_kernel_, true);
    ir::Stmt body = mutate(loop->body);
    if (gate_.defined()) body = ir::IfThenElse::make(std::exchange(gate_, {}) != 0, body);
    return ir::For::make(loop->name, loop->min, loop->extent, loop->for_type,
                         loop->partition_policy, loop->device_api, body);
  }

 private:
  std::string buffer_;
  bool in_kernel_ = false;
  Halide::Expr gate_;
};

}  // namespace foveal
