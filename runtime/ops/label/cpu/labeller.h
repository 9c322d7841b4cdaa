// Labels one image. Threads take strips of rows; only the seams between strips are joined serially.
#pragma once

#include <vector>

#include "runtime/ops/label/cpu/forest.h"
#include "runtime/ops/label/cpu/strips.h"

namespace foveal::cpu {

class Labeller {
 public:
  // Finds and numbers the components of `masks`, in up to `strips` tasks. `job` is this image's.
  Labeller(const ComponentJob& job, const Masks& masks, int strips);

  int32_t count() const { return count_; }

  // Fills the rows of the components that fit the table, which has area if it has centroid.
  void measure(const Table& table);
  // Fills the job's intensity columns, given the areas that `measure` found.
  void shade(const int32_t* areas);
  void shade_exactly(const int32_t* areas);
  // Writes the job's labels or cleaned image. The last step: it overwrites the numbering.
  void paint();

 private:
  // The root of a strip's part of a component, whose own root is another.
  struct Merged {
    int32_t run, root, number;
  };

  // Where a run's statistics go: a row of the table, or an entry beside it for a merged part.
  struct Destination {
    int32_t is_side, row;
  };

  Destination destination(int32_t run) const {
    const int32_t number = forest_.value(forest_.hop(run));
    const auto is_side = static_cast<int32_t>(number > count_);
    return {is_side, number - 1 - (count_ & -is_side)};
  }

  // In join.cpp.
  template <typename Join>
  void join_rows(int32_t row, const RowBehind& other, Join join) const;
  template <typename Join>
  void join_behind(int32_t row, int32_t y, Join join) const;
  void join_strip(const Strip& strip) const;
  void join_seams();

  // In number.cpp.
  void drop_border();
  void drop_all_but_largest();
  void drop_all_but_largest_of_wide_values();
  void number();

  // In shade.cpp.
  template <typename Total, typename PartOf, typename Add>
  void gather(Total* totals, int64_t rows, PartOf part_of, Add add);

  const ComponentJob& job_;
  Strips strips_;
  Scratch<int32_t> entries_;
  Forest forest_;
  // Entry i has the value count_ + 1 + i, so that a strip's tallies stay apart from the others'.
  std::vector<Merged> merged_;
  int32_t count_ = 0;
};

}  // namespace foveal::cpu
