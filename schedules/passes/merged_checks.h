// Halide checks each axis of each buffer on its own, and reports the numbers at fault. That is a
// large part of a small kernel's code, and the hooks read nothing but the subject.
#pragma once

#include <Halide.h>

#include <string>
#include <vector>

namespace foveal {

// A lowering pass. Checks of one kind that follow each other become one, with the first's subject.
// Those of an argument's size go, since the fronts' Buffer makes them for every call, and so do
// those of a bounds query, which no front makes.
class MergedChecks : public Halide::Internal::IRMutator {
 protected:
  using Stmt = Halide::Internal::Stmt;
  using IRMutator::visit;

  Stmt visit(const Halide::Internal::Block* block) override {
    namespace ir = Halide::Internal;
    std::vector<Stmt> merged;
    for (Stmt rest = block; rest.defined();) {
      const auto* more = rest.as<ir::Block>();
      const Stmt next = mutate(more != nullptr ? more->first : rest);
      rest = more != nullptr ? more->rest : Stmt();
      if (ir::is_no_op(next) && !merged.empty()) continue;
      if (merged.empty() || kind_of(next).empty() || kind_of(next) != kind_of(merged.back())) {
        merged.push_back(next);
        continue;
      }
      const auto* first = merged.back().as<ir::AssertStmt>();
      merged.back() = ir::AssertStmt::make(first->condition && next.as<ir::AssertStmt>()->condition,
                                           first->message);
    }
    return ir::Block::make(merged);
  }

  Stmt visit(const Halide::Internal::AssertStmt* check) override {
    namespace ir = Halide::Internal;
    if (kind_of(check).empty()) return check;
    if (is_needless(kind_of(check))) return ir::Evaluate::make(0);
    const ir::Call* report = report_of(*check);
    std::vector<Halide::Expr> arguments = report->args;
    for (Halide::Expr& argument : arguments) {
      argument = argument.type().is_handle() ? arguments[0] : ir::make_zero(argument.type());
    }
    return ir::AssertStmt::make(
        check->condition, ir::Call::make(report->type, report->name, arguments, report->call_type));
  }

 private:
  // Those of a kernel's own scratch are added later, with its machine code.
  static bool is_needless(const std::string& kind) {
    return kind == "halide_error_buffer_allocation_too_large" ||
           kind == "halide_error_buffer_extents_too_large" ||
           kind == "halide_error_buffer_extents_negative" ||
           kind == "halide_error_constraints_make_required_region_smaller";
  }

  // Numbers that it uses twice may have been named first.
  static const Halide::Internal::Call* report_of(const Halide::Internal::AssertStmt& check) {
    const Halide::Expr* message = &check.message;
    while (const auto* let = message->as<Halide::Internal::Let>()) message = &let->body;
    return message->as<Halide::Internal::Call>();
  }

  // The hook's name, or nothing for any other statement.
  static std::string kind_of(const Stmt& statement) {
    const auto* check = statement.as<Halide::Internal::AssertStmt>();
    const auto* report = check != nullptr ? report_of(*check) : nullptr;
    return report != nullptr && report->name.rfind("halide_error_", 0) == 0 ? report->name : "";
  }
};

}  // namespace foveal
