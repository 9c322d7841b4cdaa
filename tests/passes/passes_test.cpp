// Each pass, on a statement that is written out before and after, or on a pipeline that is run.
#include <Halide.h>
#include <gmock/gmock.h>

#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

#include "generators/common/limit.h"
#include "schedules/passes/blocked_sums.h"
#include "schedules/passes/counted_loops.h"
#include "schedules/passes/gated_kernels.h"
#include "schedules/passes/lean_barriers.h"
#include "schedules/passes/merged_checks.h"
#include "schedules/passes/no_kernel_checks.h"
#include "schedules/passes/no_region_checks.h"
#include "schedules/passes/thread_registers.h"
#include "schedules/passes/whole_tiles.h"

namespace foveal {
namespace {

namespace ir = Halide::Internal;
using Halide::Expr;
using ir::ForType;
using ir::Stmt;

Expr var(const std::string& name) { return ir::Variable::make(Halide::Int(32), name); }
Stmt nothing() { return ir::Evaluate::make(0); }
Stmt all(const std::vector<Stmt>& statements) { return ir::Block::make(statements); }
Stmt guard(const Expr& condition, const Stmt& body) {
  return ir::IfThenElse::make(condition, body);
}

Stmt loop(const std::string& name, const Expr& extent, const Stmt& body,
          ForType type = ForType::Serial) {
  return ir::For::make(name, 0, extent, type, Halide::Partition::Auto, Halide::DeviceAPI::None,
                       body);
}
Stmt kernel(const Stmt& body) { return loop("block", 4, body, ForType::GPUBlock); }
Stmt threads(const Stmt& body) { return loop("thread", 32, body, ForType::GPUThread); }

Expr load(const std::string& name, const Expr& index) {
  return ir::Load::make(Halide::Float(32), name, index, {}, {}, ir::const_true(), {});
}
Stmt store(const std::string& name, const Expr& index, const Expr& value = 1.0f) {
  return ir::Store::make(name, value, index, {}, ir::const_true(), {});
}

std::string text(const Stmt& statement) {
  std::ostringstream stream;
  stream << statement;
  return stream.str();
}

Expr mark(const Expr& index, const Expr& count) {
  return ir::Call::make(Halide::Bool(), kLimitMark, {index, count}, ir::Call::PureExtern);
}

TEST(CountedLoops, ShortensTheMarkedLoopOnly) {
  const auto nest = [](const Expr& extent, const Expr& condition) {
    return loop("y", 9, loop("r", extent, loop("x", 7, guard(condition, store("sum", var("x"))))));
  };
  EXPECT_EQ(text(CountedLoops().mutate(nest(100, mark(var("r"), var("y"))))),
            text(nest(Halide::min(var("y"), 100), ir::const_true())));
}

TEST(CountedLoops, TakesAlongTheNamesThatTheCountUses) {
  const auto nest = [](const Expr& extent, const Expr& condition) {
    return loop("r", extent,
                ir::LetStmt::make("n", var("y") * 2, guard(condition, store("sum", 0))));
  };
  const Expr count = ir::Let::make("n", var("y") * 2, var("n"));
  EXPECT_EQ(text(CountedLoops().mutate(nest(100, mark(var("r"), var("n"))))),
            text(nest(Halide::min(count, 100), ir::const_true())));
}

TEST(CountedLoops, LeavesAGuardIfTheCountVariesWithinTheLoop) {
  const auto nest = [](const Expr& condition) {
    return loop("r", 100, loop("x", 7, guard(condition, store("sum", var("x")))));
  };
  EXPECT_EQ(text(CountedLoops().mutate(nest(mark(var("r"), var("x"))))),
            text(nest(var("r") < var("x"))));
}

TEST(CountedLoops, SumsUpToTheCountWhetherOrNotTheLoopIsSplit) {
  for (const bool is_split : {false, true}) {
    const Halide::Var x;
    Halide::RDom r(0, 8);
    limit(r, r.x, 3 * x - 3);
    Halide::Func sum;
    sum(x) = 0;
    sum(x) += r + 1;
    if (is_split) sum.update().unroll(r.x, 2);
    sum.add_custom_lowering_pass(new CountedLoops);
    const Halide::Buffer<int> sums = sum.realize({5});
    EXPECT_THAT(std::vector(sums.begin(), sums.end()), testing::ElementsAre(0, 0, 6, 21, 36));
  }
}

TEST(NoKernelChecks, RemovesAKernelsChecksAndKeepsTheHosts) {
  const Stmt check = ir::AssertStmt::make(var("n") > 0, var("error"));
  const auto program = [&](const Stmt& inside) {
    const Stmt work = all({inside, threads(all({inside, store("out", var("thread"))}))});
    return all({check, loop("i", 2, check, ForType::Parallel), kernel(work), check});
  };
  EXPECT_EQ(text(NoKernelChecks().mutate(program(check))), text(program(nothing())));
}

TEST(NoKernelChecks, RefusesAKernelThatWouldAlwaysFail) {
  const Stmt check = ir::AssertStmt::make(ir::const_false(), var("error"));
  EXPECT_THROW(NoKernelChecks().mutate(kernel(check)), std::invalid_argument);
}

// A letter for each statement of a kernel's loop: w and r write and read shared memory, g uses only
// global memory, | is a barrier and . is nothing.
Stmt kernel_of(const std::string& letters) {
  const Expr barrier =
      ir::Call::make(Halide::Int(32), ir::Call::gpu_thread_barrier, {0}, ir::Call::Intrinsic);
  std::vector<Stmt> body;
  for (const char letter : letters) {
    if (letter == 'w') body.push_back(store("tile", 0, load("in", 0)));
    if (letter == 'r') body.push_back(store("out", 0, load("tile", 1)));
    if (letter == 'g') body.push_back(store("out", 0, load("in", 0)));
    if (letter == '|') body.push_back(ir::Evaluate::make(barrier));
    if (letter == '.') body.push_back(nothing());
  }
  return kernel(ir::Allocate::make("tile", Halide::Float(32), Halide::MemoryType::GPUShared, {2},
                                   ir::const_true(), loop("step", 8, all(body))));
}

std::string lean(const std::string& letters) {
  return text(LeanBarriers().mutate(kernel_of(letters)));
}

TEST(LeanBarriers, KeepsOneAtEachTurn) {
  EXPECT_EQ(lean("w|w|r|r|"), text(kernel_of("w.w|r.r|")));
  EXPECT_EQ(lean("g|w||g|r|"), text(kernel_of("g.w|.g.r|")));
}

TEST(LeanBarriers, KeepsTheOneBeforeTheNextTripsWrite) {
  EXPECT_EQ(lean("w|r|"), text(kernel_of("w|r|")));
}

TEST(LeanBarriers, KeepsNoneIfSharedMemoryIsUnused) {
  EXPECT_EQ(lean("g|g|"), text(kernel_of("g.g.")));
}

TEST(LeanBarriers, JudgesEachKernelOnItsOwn) {
  EXPECT_EQ(text(LeanBarriers().mutate(all({kernel_of("w|w|r|"), kernel_of("w|r|r|")}))),
            text(all({kernel_of("w.w|r|"), kernel_of("w|r.r|")})));
}

TEST(ThreadRegisters, GivesOnlyItsFuncTheIndicesOfThreadZero) {
  const Expr own = var("first") + 3;
  const auto program = [&](const Expr& index) {
    const Expr sum = load("product.0", index) + load("products", own);
    const Stmt body =
        all({store("product.0", index, sum), store("out", own, load("product", index))});
    return kernel(threads(ir::LetStmt::make("first", var("thread") * 4, body)));
  };
  EXPECT_EQ(text(ThreadRegisters("product").mutate(program(own))), text(program(3)));
}

TEST(ThreadRegisters, RefusesAnIndexThatIsNoConstant) {
  const Stmt program = kernel(threads(loop("i", 4, store("product", var("thread") + var("i")))));
  EXPECT_THAT([&] { ThreadRegisters("product").mutate(program); },
              testing::ThrowsMessage<std::invalid_argument>(testing::HasSubstr("no constant")));
}

Stmt guarded_stores() {
  const auto result = [](int i) {
    return Halide::select(var("mode") == 0, load("product", i), 0.0f);
  };
  return all({guard(var("a") < 5, store("out", 0, result(0))),
              guard(var("b") < 5, store("out", 1, result(1))), ir::Free::make("product")});
}

TEST(WholeTiles, AddsACopyWithoutGuardsOrChoices) {
  const Stmt plain =
      all({store("out", 0, load("product", 0)), store("out", 1, load("product", 1)), nothing()});
  const Stmt other = all({store("out", 0, 0.0f), store("out", 1, 0.0f), nothing()});
  const Stmt expected =
      ir::IfThenElse::make(ir::simplify(var("a") < 5 && var("b") < 5),
                           ir::IfThenElse::make(var("mode") == 0, plain, other), guarded_stores());
  const Stmt use = ir::ProducerConsumer::make_consume("product", guarded_stores());
  EXPECT_EQ(text(WholeTiles("product").mutate(use)), text(expected));
}

TEST(WholeTiles, LeavesProducersAndOtherFuncs) {
  const Stmt program = all({ir::ProducerConsumer::make_produce("product", guarded_stores()),
                            ir::ProducerConsumer::make_consume("bias", guarded_stores())});
  EXPECT_EQ(text(WholeTiles("product").mutate(program)), text(program));
}

TEST(WholeTiles, ChangesTheLoopsButNoResultAndWritesNothingPastTheEnd) {
  std::vector<std::string> loops;
  for (const bool has_pass : {false, true}) {
    const Halide::Var x("x"), tile("tile");
    Halide::Param<bool> plain("plain");
    Halide::Func product, output;
    product(x) = Halide::cast<float>(x);
    output(x) = Halide::select(plain, product(x), -product(x));
    output.split(x, tile, x, 4, Halide::TailStrategy::GuardWithIf).unroll(x).never_partition_all();
    product.compute_at(output, tile).bound_extent(x, 4).unroll(x);
    if (has_pass) output.add_custom_lowering_pass(new WholeTiles(product.name()));
    loops.push_back(text(output.compile_to_module({plain}).functions()[0].body));
    for (const int sign : {1, -1}) {
      std::vector<float> memory(8, 9);
      plain.set(sign == 1);
      Halide::Buffer<float> first_six(memory.data(), 6);
      output.realize(first_six);
      EXPECT_THAT(memory,
                  testing::ElementsAre(0, sign, 2 * sign, 3 * sign, 4 * sign, 5 * sign, 9, 9));
    }
  }
  EXPECT_THAT(loops[0], testing::Not(testing::HasSubstr("plain) {")));
  EXPECT_THAT(loops[1], testing::HasSubstr("plain) {"));
}

TEST(GatedKernels, GuardsTheBlocksOfOnlyThoseKernelsThatReadTheGate) {
  const Expr gate = ir::Load::make(Halide::Int(32), "gate", 0, {}, {}, ir::const_true(), {});
  const auto work = [](const Expr& open) { return threads(store("out", open)); };
  const Stmt others = all({kernel(work(2)), store("host", gate)});
  EXPECT_EQ(text(GatedKernels("gate").mutate(all({kernel(kernel(work(gate))), others}))),
            text(all({kernel(kernel(guard(gate != 0, work(1)))), others})));
}

Stmt check(const Expr& holds, const std::string& kind, const char* subject, const Expr& n) {
  return ir::AssertStmt::make(holds, ir::Call::make(Halide::Int(32), "halide_error_" + kind,
                                                    {Expr(subject), n}, ir::Call::Extern));
}

TEST(NoRegionChecks, KeepsEveryOtherCheck) {
  const Expr holds = var("a") > 0;
  const Stmt extents = check(holds, "constraint_violated", "a", 1);
  const Stmt result = ir::AssertStmt::make(holds, var("status"));
  const Stmt before = all({check(holds, "access_out_of_bounds", "a", 1), extents, result});
  EXPECT_EQ(text(NoRegionChecks().mutate(before)), text(all({nothing(), extents, result})));
}

TEST(MergedChecks, JoinsNeighboursOfOneKindAndKeepsEveryCondition) {
  const Expr a = var("a") > 0, b = var("b") > 0;
  const Stmt before =
      all({check(a, "small", "a", var("a")), check(a, "buffer_extents_negative", "a", 1),
           check(a, "constraints_make_required_region_smaller", "a", 1),
           check(b, "small", "b", var("b")), check(a, "odd", "a", 1), store("x", 0),
           check(b, "odd", "b", 2)});
  EXPECT_EQ(text(MergedChecks().mutate(before)),
            text(all({check(a && b, "small", "a", 0), check(a, "odd", "a", 0), store("x", 0),
                      check(b, "odd", "b", 0)})));
}

TEST(MergedChecks, TakesAReportWhoseNumbersAreNamed) {
  const Expr holds = var("a") > 0;
  const Stmt plain = check(holds, "small", "a", var("n"));
  const Expr named = ir::Let::make("n", var("a") * 2, plain.as<ir::AssertStmt>()->message);
  EXPECT_EQ(text(MergedChecks().mutate(ir::AssertStmt::make(holds, named))),
            text(check(holds, "small", "a", 0)));
}

TEST(BlockedSums, TakesEveryTermOnceAndKeepsALongSumRight) {
  const Halide::Var x("x");
  Halide::Param<int> width("width"), height("height");
  Halide::Param<float> term("term");
  const Halide::RDom r(0, width, 0, height);
  Halide::Func product, output;
  product(x) = 0.0f;
  product(x) += term * Halide::cast<float>(x + 1);
  product(x) += Halide::select(x == 0, term, Halide::cast<float>((r.x + r.y) % 3));
  output(x) = product(x);
  output.bound(x, 0, 2).unroll(x);
  product.compute_root().unroll(x).update(0).unroll(x);
  product.update(1).reorder(x, r.x, r.y).unroll(x);
  output.add_custom_lowering_pass(new BlockedSums(product.name(), {10, 4, 1, true}));
  for (const auto& [columns, rows] : {std::pair{3, 1}, {3, 70000}, {33, 7}, {300000, 2}}) {
    width.set(columns), height.set(rows), term.set(0.1F);
    const Halide::Buffer<float> sums = output.realize({2});
    EXPECT_NEAR(sums(0) / (columns * rows + 1.0), 0.1, 3e-7);
    EXPECT_NEAR(sums(1), columns * rows + 0.2, 0.1);
  }
}

}  // namespace
}  // namespace foveal
