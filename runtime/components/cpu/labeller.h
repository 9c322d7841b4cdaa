// Labels one image. Threads take strips of rows; only the seams between strips are joined serially.
#pragma once

#include <vector>

#include "runtime/components/cpu/forest.h"
#include "runtime/components/cpu/runs.h"
#include "runtime/components/job.h"
#include "runtime/core/call.h"

namespace foveal::cpu {

class Labeller {
 public:
  // Finds and numbers the components of `mask`, in up to `strips` tasks.
  Labeller(const ComponentJob& job, const Word* mask, int strips);

  int32_t count() const { return count_; }

  // Fills the rows of the components that fit the table, which has area if it has centroid.
  void measure(const Table& table);

  // The last step: raw labels overwrite the numbering.
  void paint(int32_t* labels);

 private:
  struct Strip {
    int32_t top, bottom;
    int32_t numbered_before = 0, numbered = 0;
  };

  // The root of a strip's part of a component, whose own root is another.
  struct Merged {
    int32_t run, root, number;
  };

  MaskRow row(int32_t y) const { return {mask_ + int64_t{y} * row_words_, row_words_}; }
  template <typename Body>
  void for_each_strip(Body body);
  template <typename Visit>
  void for_each_run(const Strip& strip, Visit visit);

  void count_runs();
  void join_strip(const Strip& strip);
  void join_seams();
  void drop_border();
  void number();
  void label_by_first_pixel();

  Call& call_;
  const Rules rules_;
  const int32_t height_, width_, row_words_;
  const Word* mask_;
  const bool use_avx2_;
  std::vector<Strip> strips_;
  Scratch<int32_t> first_run_;  // Of each row, and past the last.
  Scratch<int32_t> entries_;
  Forest forest_;
  // Entry i has the value count_ + 1 + i, so that a strip's tallies stay apart from the others'.
  std::vector<Merged> merged_;
  int32_t count_ = 0;
};

}  // namespace foveal::cpu
