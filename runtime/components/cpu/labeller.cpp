#include "runtime/components/cpu/labeller.h"

#include <algorithm>
#include <array>
#include <numeric>

#include "runtime/components/cpu/paint.h"
#include "runtime/components/stage.h"
#include "runtime/components/tally.h"

namespace foveal::cpu {
namespace {

// Compiles all of `body` a second time, with the instructions that count and find bits.
template <typename Body>
#ifdef __x86_64__
__attribute__((target("avx2,bmi,bmi2,popcnt"), flatten))
#endif
void run_with_avx2(const Body& body) {
  body();
}

}  // namespace

template <typename Body>
void Labeller::for_each_strip(Body body) {
  call_.parallel_for(static_cast<int>(strips_.size()), [&](int index) {
    if (use_avx2_) {
      run_with_avx2([&] { body(strips_[index]); });
    } else {
      body(strips_[index]);
    }
  });
}

// visit(run, y, left, right)
template <typename Visit>
void Labeller::for_each_run(const Strip& strip, Visit visit) {
  const Scratch<int32_t> edges = make_scratch<int32_t>(call_, int64_t{width_} + 2);
  for (int32_t y = strip.top; y < strip.bottom; ++y) {
    row(y).find_edges(edges.get());
    const int32_t* edge = edges.get();
    for (int32_t run = first_run_[y], last = first_run_[y + 1]; run < last; ++run, edge += 2) {
      visit(run, y, edge[0], edge[1]);
    }
  }
}

Labeller::Labeller(const ComponentJob& job, const Word* mask, int strips)
    : call_(*job.call),
      rules_(job.rules),
      height_(job.height),
      width_(job.width),
      row_words_(divide_up(job.width, kWordBits)),
      mask_(mask),
      use_avx2_(call_.context().instruction_set != InstructionSet::kBaseline) {
  const int32_t rows = divide_up(height_, strips);
  for (int32_t top = 0; top < height_; top += rows) {
    strips_.push_back({top, std::min(top + rows, height_)});
  }
  count_runs();
  for_each_strip([&](const Strip& strip) { join_strip(strip); });
  join_seams();
  if (rules_.clear_border) drop_border();
  number();
}

void Labeller::count_runs() {
  first_run_ = make_scratch<int32_t>(call_, int64_t{height_} + 1);
  first_run_[0] = 0;
  for_each_strip([&](const Strip& strip) {
    for (int32_t y = strip.top; y < strip.bottom; ++y) first_run_[y + 1] = row(y).count_runs();
  });
  std::partial_sum(first_run_.get(), first_run_.get() + height_ + 1, first_run_.get());
  entries_ = make_scratch<int32_t>(call_, first_run_[height_]);
  forest_ = Forest(entries_.get());
}

// Leaves each root with the area of its part, or with 1 where no filter asks.
void Labeller::join_strip(const Strip& strip) {
  const Forest forest = forest_;
  const int32_t area = rules_.filters() ? 0 : 1;
  const int32_t first = first_run_[strip.top];
  // Also the strip's very first run, which `start` may read before the walk reaches it.
  const int32_t plain =
      std::min(std::max(first_run_[strip.top + 1], first + 1), first_run_[strip.bottom]);
  for (int32_t run = first; run < plain; ++run) forest.set_value(run, area);
  for (int32_t y = strip.top + 1; y < strip.bottom; ++y) {
    visit_contacts(
        row(y), first_run_[y], row(y - 1), first_run_[y - 1], rules_.diagonals,
        [&](int32_t run, int32_t upper, bool touches) {
          forest.start(run, std::max(upper, first), touches, area);
        },
        [&](int32_t lower, int32_t upper) { forest.unite(lower, upper, [](int32_t, int32_t) {}); });
  }
  forest.flatten(first, first_run_[strip.bottom]);
  if (!rules_.filters()) return;
  for_each_run(strip, [&](int32_t run, int32_t /*y*/, int32_t left, int32_t right) {
    const int32_t root = forest.hop(run);
    forest.set_value(root, forest.value(root) + right - left);
  });
}

void Labeller::join_seams() {
  const auto join = [&](int32_t lower, int32_t upper) {
    // Starting from the strips' roots leaves every other run pointing within its own strip.
    forest_.unite(forest_.hop(lower), forest_.hop(upper), [&](int32_t kept, int32_t gone) {
      forest_.set_value(kept, forest_.value(kept) + forest_.value(gone));
      merged_.push_back({gone, 0, 0});
    });
  };
  for (size_t index = 1; index < strips_.size(); ++index) {
    const int32_t y = strips_[index].top;
    const auto start = [&](int32_t lower, int32_t upper, bool touches) {
      if (touches) join(lower, upper);
    };
    visit_contacts(row(y), first_run_[y], row(y - 1), first_run_[y - 1], rules_.diagonals, start,
                   join);
  }
  for (Merged& part : merged_) part.root = forest_.find(part.run);
}

// An area of 0 passes no filter.
void Labeller::drop_border() {
  const auto drop = [&](int32_t run) { forest_.set_value(forest_.find(forest_.hop(run)), 0); };
  for (int32_t y = 0; y < height_; ++y) {
    if (y == 0 || y == height_ - 1) {
      for (int32_t run = first_run_[y]; run < first_run_[y + 1]; ++run) drop(run);
    }
    if (row(y).is_set(0)) drop(first_run_[y]);
    if (row(y).is_set(width_ - 1)) drop(first_run_[y + 1] - 1);
  }
}

void Labeller::number() {
  // A run that is no root has a negative value, which no filter keeps.
  for_each_strip([&](Strip& strip) {
    const Forest forest = forest_;
    const Rules rules = rules_;
    int32_t kept = 0;
    for (int32_t run = first_run_[strip.top], last = first_run_[strip.bottom]; run < last; ++run) {
      kept += static_cast<int32_t>(rules.keeps(forest.value(run)));
    }
    strip.numbered = kept;
  });
  for (Strip& strip : strips_) {
    strip.numbered_before = count_;
    count_ += strip.numbered;
  }
  for_each_strip([&](const Strip& strip) {
    const Forest forest = forest_;
    const Rules rules = rules_;
    int32_t number = strip.numbered_before;
    for (int32_t run = first_run_[strip.top], last = first_run_[strip.bottom]; run < last; ++run) {
      const int32_t value = forest.value(run);
      const auto kept = static_cast<int32_t>(rules.keeps(value));
      number += kept;
      forest.set_value(run, std::min(value, 0) | (number & -kept));
    }
  });
  int32_t stand_in = count_;
  for (Merged& part : merged_) {
    part.number = forest_.value(part.root);
    forest_.set_value(part.run, ++stand_in);
  }
}

void Labeller::measure(const Table& table) {
  const WorkingTable side(call_, table, static_cast<int64_t>(merged_.size()));
  for (int64_t row = 0; row < side.table().rows; ++row) Tally().store(side.table(), row);
  const auto for_own_rows = [&](const Strip& strip, auto visit) {
    const int64_t last = std::min<int64_t>(strip.numbered_before + strip.numbered, table.rows);
    for (int64_t row = strip.numbered_before; row < last; ++row) visit(row);
  };

  for_each_strip([&](const Strip& strip) {
    for_own_rows(strip, [&](int64_t row) { Tally().store(table, row); });
    const std::array<Table, 2> tables{table, side.table()};
    const Forest forest = forest_;
    const int32_t count = count_;
    const int32_t width = width_;
    for_each_run(strip, [&](int32_t run, int32_t y, int32_t left, int32_t right) {
      const int32_t number = forest.value(forest.hop(run));
      const auto is_side = static_cast<int32_t>(number > count);
      const Table& target = tables[is_side];
      const int32_t row = number - 1 - (count & -is_side);
      if (row < 0 || row >= target.rows) return;
      (Tally::load(target, row) + Tally::of_run(y, left, right, width)).store(target, row);
    });
  });
  for (int64_t index = 0; index < side.table().rows; ++index) {
    const int64_t row = merged_[index].number - 1;
    if (row < 0 || row >= table.rows) continue;
    (Tally::load(table, row) + Tally::load(side.table(), index)).store(table, row);
  }
  if (table.centroid == nullptr) return;
  for_each_strip([&](const Strip& strip) {
    for_own_rows(strip, [&](int64_t row) { Tally::load(table, row).store_final(table, row); });
  });
}

void Labeller::label_by_first_pixel() {
  for_each_strip([&](const Strip& strip) {
    for_each_run(strip, [&](int32_t run, int32_t y, int32_t left, int32_t /*right*/) {
      if (forest_.value(run) > 0) forest_.set_value(run, y * width_ + left + 1);
    });
  });
}

void Labeller::paint(int32_t* labels) {
  if (!rules_.compact) label_by_first_pixel();
  for (const Merged& part : merged_) forest_.set_value(part.run, forest_.value(part.root));
  for_each_strip([&](const Strip& strip) {
    const Forest forest = forest_;
    const int64_t entries = 1 + divide_up(width_, 2) + kPaintSlack;
    const Scratch<int32_t> run_labels = make_scratch<int32_t>(call_, entries);
    std::fill_n(run_labels.get(), entries, 0);
    for (int32_t y = strip.top; y < strip.bottom; ++y) {
      int32_t* next = run_labels.get() + 1;
      for (int32_t run = first_run_[y], last = first_run_[y + 1]; run < last; ++run) {
        *next++ = forest.value(forest.hop(run));
      }
      paint_row(use_avx2_, row(y), run_labels.get(), width_, labels + int64_t{y} * width_);
    }
  });
}

}  // namespace foveal::cpu
