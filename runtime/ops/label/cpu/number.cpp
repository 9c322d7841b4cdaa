// Decides which components stay, and numbers them. A root whose area is set to 0 passes no filter.
#include <functional>
#include <queue>
#include <tuple>

#include "runtime/ops/label/cpu/labeller.h"

namespace foveal::cpu {

void Labeller::drop_border() {
  const Size& size = job_.size;
  const auto drop = [&](int32_t run) { forest_.set_value(forest_.find(forest_.hop(run)), 0); };
  for (int32_t row = 0; row < size.rows(); ++row) {
    const int32_t z = row / size.height;
    const int32_t y = row % size.height;
    const int32_t first = strips_.first_run(row);
    const int32_t last = strips_.first_run(row + 1);
    if (y == 0 || y == size.height - 1 || (job_.rules.volume && (z == 0 || z == size.depth - 1))) {
      for (int32_t run = first; run < last; ++run) drop(run);
    }
    if (strips_.row(row).is_set(0)) drop(first);
    if (strips_.row(row).is_set(size.width - 1)) drop(last - 1);
  }
}

void Labeller::drop_all_but_largest() {
  // The area and the complement of the root: the least is the first to go.
  using Key = std::pair<int32_t, int32_t>;
  using Leaders = std::priority_queue<Key, std::vector<Key>, std::greater<>>;
  std::vector<Leaders> by_value(job_.values.present() ? 256 : 1);
  strips_.for_each_run({0, job_.size.rows()}, [&](const Run& run) {
    if (!forest_.is_root(run.index)) return;
    Leaders& leaders = by_value[job_.values.present() ? job_.values.at(run.row, run.left) : 0];
    leaders.emplace(forest_.value(run.index), ~run.index);
    if (leaders.size() <= static_cast<size_t>(job_.rules.keep_largest)) return;
    forest_.set_value(~leaders.top().second, 0);
    leaders.pop();
  });
}

void Labeller::drop_all_but_largest_of_wide_values() {
  struct Contender {
    uint64_t value;
    int32_t area, root;
  };
  int64_t count = 0;
  for (int32_t run = 0; run < strips_.first_run(job_.size.rows()); ++run)
    count += forest_.is_root(run) ? 1 : 0;
  if (count == 0) return;
  const Scratch<Contender> all = make_scratch<Contender>(*job_.call, count);
  Contender* next = all.get();
  strips_.for_each_run({0, job_.size.rows()}, [&](const Run& run) {
    if (forest_.is_root(run.index))
      *next++ = {job_.values.at(run.row, run.left), forest_.value(run.index), run.index};
  });
  std::sort(all.get(), next, [](const Contender& a, const Contender& b) {
    return std::tie(a.value, b.area, a.root) < std::tie(b.value, a.area, b.root);
  });
  const int64_t kept = job_.rules.keep_largest;
  for (int64_t index = kept; index < count; ++index) {
    if (all[index].value == all[index - kept].value) forest_.set_value(all[index].root, 0);
  }
}

void Labeller::number() {
  // Runs that are not roots have negative values, which no rule keeps.
  strips_.in_parallel([&](Strip& strip) {
    const Forest forest = forest_;
    const Rules rules = job_.rules;
    int32_t numbered = 0;
    for (int32_t run = strips_.first_run(strip.top), last = strips_.first_run(strip.bottom);
         run < last; ++run) {
      numbered += rules.keeps(forest.value(run)) ? 1 : 0;
    }
    strip.numbered = numbered;
  });
  for (Strip& strip : strips_.all()) {
    strip.numbered_before = count_;
    count_ += strip.numbered;
  }
  strips_.in_parallel([&](const Strip& strip) {
    constexpr int kBlock = 32;
    const Forest forest = forest_;
    const Rules rules = job_.rules;
    int32_t number = strip.numbered_before;
    for (int32_t run = strips_.first_run(strip.top), last = strips_.first_run(strip.bottom);
         run < last;) {
      const int32_t end = run + std::min(kBlock, last - run);
      if (end - run == kBlock && !forest.has_root(run, kBlock)) run = end;
      for (; run < end; ++run) {
        const int32_t value = forest.value(run);
        const auto kept = static_cast<int32_t>(rules.keeps(value));
        number += kept;
        forest.set_value(run, std::min(value, 0) | (number & -kept));
      }
    }
  });
  int32_t stand_in = count_;
  for (Merged& part : merged_) {
    part.number = forest_.value(part.root);
    forest_.set_value(part.run, ++stand_in);
  }
}

}  // namespace foveal::cpu
