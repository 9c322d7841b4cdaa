// Equal terms round the same way, so the error of one running sum grows with their number. Blocks
// in the algorithm would need loops whose ragged ends and guards slow the tuned nests.
#pragma once

#include <Halide.h>

#include <algorithm>
#include <map>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace foveal {

// A lowering pass, for a Func that is a tile of sums at constant indices. Before the tile has taken
// more than `longest` terms, it moves to totals in memory and starts again. The innermost loops
// only run in pieces of up to `piece` terms, and their bodies stay as they are.
class BlockedSums : public Halide::Internal::IRMutator {
 public:
  struct Plan {
    int longest, piece;
    int alignment = 1;          // What the compiler may know of the totals' place, in elements.
    bool spares_short = false;  // Sums that fit one block run a copy of the loops without counts.
  };

  BlockedSums(std::string func, const Plan& plan) : func_(std::move(func)), plan_(plan) {}

  using IRMutator::mutate;

  // Terms beside an inner loop, such as its tail, count only if their guard lets them through.
  Halide::Internal::Stmt mutate(const Halide::Internal::Stmt& statement) override {
    namespace ir = Halide::Internal;
    if (!is_in_loop_ || !statement.defined()) return IRMutator::mutate(statement);
    const Stores stores(func_, statement);
    if (stores.in_loops) return IRMutator::mutate(statement);
    if (stores.terms == 0) return statement;
    const auto* guard = statement.as<ir::IfThenElse>();
    if (guard == nullptr || guard->else_case.defined()) return counted(stores.terms, statement);
    return ir::IfThenElse::make(guard->condition, counted(stores.terms, guard->then_case));
  }

 protected:
  using Expr = Halide::Expr;
  using Stmt = Halide::Internal::Stmt;
  using IRMutator::visit;

  Stmt visit(const Halide::Internal::ProducerConsumer* use) override {
    namespace ir = Halide::Internal;
    if (!use->is_producer || use->name != func_) return IRMutator::visit(use);
    tile_ = Stores(func_, use->body).tile;
    type_ = tile_.at(0)->value.type();
    Stmt body = ir::Block::make({set(kTerms, 0), set(kBlocks, 0), mutate(use->body),
                                 ir::IfThenElse::make(get(kBlocks) > 0, finish())});
    body = ir::Allocate::make(totals(), type_.element_of(), Halide::MemoryType::Stack,
                              {2 * size() * type_.lanes()}, ir::const_true(), body);
    body = ir::Allocate::make(counts(), Halide::Int(32), Halide::MemoryType::Stack, {2},
                              ir::const_true(), body);
    tile_.clear();
    if (plan_.spares_short) {
      body = ir::IfThenElse::make(ir::simplify(most_terms(use->body)) <= plan_.longest,
                                  WithoutFrees().mutate(use->body), body);
    }
    return ir::ProducerConsumer::make_produce(func_, body);
  }

  Stmt visit(const Halide::Internal::For* loop) override {
    namespace ir = Halide::Internal;
    if (tile_.empty()) return IRMutator::visit(loop);
    const Stores stores(func_, loop->body);
    if (stores.in_loops || stores.terms == 0) {
      const ir::ScopedValue<bool> inside(is_in_loop_, true);
      return IRMutator::visit(loop);
    }
    if (stores.terms > plan_.longest)
      throw std::invalid_argument(loop->name + " is unrolled too far");

    const auto like_loop = [&](const std::string& name, const Expr& min, const Expr& extent,
                               const Stmt& body) {
      return ir::For::make(name, min, extent, loop->for_type, loop->partition_policy,
                           loop->device_api, body);
    };
    const int trips = std::max(plan_.piece / stores.terms, 1);
    const std::string name = loop->name + ".piece";
    const Expr pieces = ir::simplify((loop->extent - 1) / trips + 1);
    const Expr first =
        ir::is_const_one(pieces) ? 0 : ir::Variable::make(Halide::Int(32), name) * trips;
    const Expr extent = ir::simplify(Halide::min(loop->extent - first, trips));
    return like_loop(name, 0, pieces,
                     counted(extent * stores.terms,
                             like_loop(loop->name, loop->min + first, extent, loop->body)));
  }

 private:
  enum Count : uint8_t { kTerms, kBlocks };  // The terms are those of the open block.
  // The totals take this many blocks, and then move on to the grand totals.
  static constexpr int kBlocksPerTotal = 64;

  // A statement's stores to the Func.
  class Stores : public Halide::Internal::IRVisitor {
   public:
    std::vector<const Halide::Internal::Store*> tile;  // One for each index.
    int terms = 0;                                     // Of one sum, outside any loop.
    bool in_loops = false;

    Stores(std::string func, const Stmt& body) : func_(std::move(func)) { body.accept(this); }

   protected:
    using IRVisitor::visit;
    void visit(const Halide::Internal::For* loop) override {
      const Halide::Internal::ScopedValue<bool> inside(is_in_loop_, true);
      IRVisitor::visit(loop);
    }
    void visit(const Halide::Internal::Store* store) override {
      // Halide numbers the allocations that it moves into the thread loops.
      if (store->name.substr(0, store->name.find('.')) != func_) return;
      if (!Halide::Internal::is_const(store->index) ||
          (!tile.empty() && tile[0]->value.type() != store->value.type())) {
        throw std::invalid_argument(func_ + " is no tile of like values at constant indices");
      }
      const auto [entry, is_new] = terms_at_.emplace(store->index, 0);
      if (is_new) tile.push_back(store);
      in_loops = in_loops || is_in_loop_;
      if (!is_in_loop_) terms = std::max(terms, ++entry->second);
    }

   private:
    std::string func_;
    std::map<Expr, int, Halide::Internal::IRDeepCompare> terms_at_;
    bool is_in_loop_ = false;
  };

  // A Func's memory is freed once in the text.
  struct WithoutFrees : IRMutator {
   protected:
    using IRMutator::visit;
    Stmt visit(const Halide::Internal::Free* /*free*/) override {
      return Halide::Internal::Evaluate::make(0);
    }
  };

  // Of one sum, in loops whose extents do not depend on each other.
  Expr most_terms(const Stmt& part) const {
    namespace ir = Halide::Internal;
    if (const Stores stores(func_, part); !stores.in_loops) return stores.terms;
    if (const auto* both = part.as<ir::Block>())
      return most_terms(both->first) + most_terms(both->rest);
    if (const auto* loop = part.as<ir::For>()) return loop->extent * most_terms(loop->body);
    if (const auto* let = part.as<ir::LetStmt>())
      return ir::substitute(let->name, let->value, most_terms(let->body));
    if (const auto* use = part.as<ir::ProducerConsumer>()) return most_terms(use->body);
    if (const auto* memory = part.as<ir::Allocate>()) return most_terms(memory->body);
    throw std::invalid_argument(func_ + " has loops whose terms cannot be counted beforehand");
  }

  static Expr loaded(const Halide::Type& type, const std::string& name, const Expr& index) {
    return Halide::Internal::Load::make(type, name, index, {}, {},
                                        Halide::Internal::const_true(type.lanes()), {});
  }
  static Stmt stored(const Expr& place, const Expr& value) {
    const auto* load = place.as<Halide::Internal::Load>();
    return Halide::Internal::Store::make(load->name, value, load->index, {}, load->predicate, {});
  }

  std::string totals() const { return func_ + "_totals"; }
  std::string counts() const { return func_ + "_counts"; }
  Expr get(Count count) const { return loaded(Halide::Int(32), counts(), static_cast<int>(count)); }
  Stmt set(Count count, const Expr& value) const { return stored(get(count), value); }
  // A zero that the compiler cannot see through.
  Expr opaque_zero() const { return get(kBlocks) >> 30; }

  int size() const { return static_cast<int>(tile_.size()); }

  // The grand totals follow the totals. With constant indices they would all compete with the sums
  // for registers.
  Expr total_at(const Expr& index) const {
    const Expr first = opaque_zero() * plan_.alignment + index * type_.lanes();
    return loaded(
        type_, totals(),
        type_.is_vector() ? Halide::Internal::Ramp::make(first, 1, type_.lanes()) : first);
  }

  // make(sum, total), unrolled.
  template <typename Make>
  Stmt for_sums(Make make) const {
    std::vector<Stmt> statements;
    statements.reserve(tile_.size());
    for (int i = 0; i < size(); ++i) {
      statements.push_back(make(loaded(type_, tile_[i]->name, tile_[i]->index), total_at(i)));
    }
    return Halide::Internal::Block::make(statements);
  }

  // make(total, grand total), in a loop.
  template <typename Make>
  Stmt for_totals(Make make) const {
    namespace ir = Halide::Internal;
    const std::string name = totals() + ".index";
    const Expr index = ir::Variable::make(Halide::Int(32), name);
    return ir::For::make(name, 0, size(), ir::ForType::Serial, Halide::Partition::Never,
                         Halide::DeviceAPI::None, make(total_at(index), total_at(index + size())));
  }

  Stmt counted(const Expr& terms, const Stmt& body) const {
    namespace ir = Halide::Internal;
    return ir::Block::make({ir::IfThenElse::make(get(kTerms) + terms > plan_.longest, end_block()),
                            set(kTerms, get(kTerms) + terms), body});
  }

  Stmt end_block() const {
    namespace ir = Halide::Internal;
    const Stmt start =
        for_sums([](const Expr& sum, const Expr& total) { return stored(total, sum); });
    const Stmt add =
        for_sums([](const Expr& sum, const Expr& total) { return stored(total, total + sum); });
    const Stmt carry =
        for_totals([&](const Expr& total, const Expr& grand) { return carried(total, grand); });
    const Stmt clear = for_sums(
        [&](const Expr& sum, const Expr& /*total*/) { return stored(sum, ir::make_zero(type_)); });
    return ir::Block::make(
        {ir::IfThenElse::make(get(kBlocks) == 0, start, add), set(kBlocks, get(kBlocks) + 1),
         set(kTerms, 0), ir::IfThenElse::make(get(kBlocks) % kBlocksPerTotal == 0, carry), clear});
  }

  // Kahan's step: the total keeps what the grand total could not take. Each result passes through
  // its bits, or the compiler would cancel them.
  Stmt carried(const Expr& total, const Expr& grand) const {
    namespace ir = Halide::Internal;
    const Halide::Type integer = type_.with_code(Halide::Type::Int);
    const auto opaque_bits = [&](const Expr& value) {
      return Halide::reinterpret(integer, value) ^ Halide::cast(integer, opaque_zero());
    };
    const std::string name = totals() + ".bits";
    const Expr bits = ir::Variable::make(integer, name);
    const Expr zero = ir::make_zero(type_);
    const Expr after = Halide::reinterpret(type_, bits);
    const Expr taken = Halide::reinterpret(type_, opaque_bits(after - grand));
    const Expr exponent =
        ir::make_const(integer, type_.bits() == 64 ? int64_t{0x7ff} << 52 : int64_t{0xff} << 23);
    const Expr rest = Halide::select((bits & exponent) == exponent, zero, total - taken);
    return ir::Block::make(
        ir::IfThenElse::make(get(kBlocks) == kBlocksPerTotal, stored(grand, zero)),
        ir::LetStmt::make(name, opaque_bits(grand + total),
                          ir::Block::make(stored(total, rest), stored(grand, after))));
  }

  Stmt finish() const {
    const auto add = [](const Expr& to, const Expr& more) { return stored(to, to + more); };
    return Halide::Internal::Block::make(
        Halide::Internal::IfThenElse::make(get(kBlocks) >= kBlocksPerTotal, for_totals(add)),
        for_sums(add));
  }

  std::string func_;
  Plan plan_;
  // While inside the Func's producer.
  std::vector<const Halide::Internal::Store*> tile_;
  Halide::Type type_;
  bool is_in_loop_ = false;
};

}  // namespace foveal
