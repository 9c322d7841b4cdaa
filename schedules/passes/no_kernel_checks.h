// Halide puts a check before each Func whose extent a schedule bounds. In a kernel that is a trap,
// and no load moves past it.
#pragma once

#include <Halide.h>

#include <sstream>
#include <stdexcept>

namespace foveal {

// A lowering pass, for schedules whose bounds are right by construction. It throws at a check that
// always fails.
class NoKernelChecks : public Halide::Internal::IRMutator {
 protected:
  using Stmt = Halide::Internal::Stmt;
  using IRMutator::visit;

  Stmt visit(const Halide::Internal::For* loop) override {
    const bool starts_kernel = loop->for_type == Halide::Internal::ForType::GPUBlock;
    const Halide::Internal::ScopedValue<bool> inside(in_kernel_, in_kernel_ || starts_kernel);
    return IRMutator::visit(loop);
  }

  Stmt visit(const Halide::Internal::AssertStmt* check) override {
    if (in_kernel_ && Halide::Internal::is_const_zero(check->condition)) {
      std::ostringstream text;
      text << "a kernel would always fail with " << check->message;
      throw std::invalid_argument(text.str());
    }
    return in_kernel_ ? Halide::Internal::Evaluate::make(0) : check;
  }

 private:
  bool in_kernel_ = false;
};

}  // namespace foveal
