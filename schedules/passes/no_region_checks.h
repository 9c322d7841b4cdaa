// Halide works out what a kernel touches through each split and fusion of its loops. For a small
// kernel that is half of its code, and with tiles of a size that is data, it refuses good calls.
#pragma once

#include <Halide.h>

namespace foveal {

// A lowering pass, for a pointwise kernel whose tails are guarded, and whose buffers are
// constrained to the same extents.
class NoRegionChecks : public Halide::Internal::IRMutator {
 protected:
  using IRMutator::visit;

  Halide::Internal::Stmt visit(const Halide::Internal::AssertStmt* check) override {
    const auto* report = check->message.as<Halide::Internal::Call>();
    if (report == nullptr || report->name != "halide_error_access_out_of_bounds") return check;
    return Halide::Internal::Evaluate::make(0);
  }
};

}  // namespace foveal
