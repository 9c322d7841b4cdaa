// An image's mask, cut into strips of rows for the threads, with its runs numbered in raster order.
#pragma once

#include <algorithm>
#include <numeric>
#include <vector>

#include "runtime/core/call.h"
#include "runtime/ops/label/cpu/runs.h"

namespace foveal::cpu {

struct Strip {
  int32_t top, bottom;  // Rows. In a volume, whole slices.
  int32_t numbered_before = 0, numbered = 0;
};

struct Run {
  int32_t index, row, z, y, left, right;
};

// Compiles all of `body` a second time, with the instructions that count and find bits.
template <typename Body>
#ifdef __x86_64__
__attribute__((target("avx2,bmi,bmi2,popcnt"), flatten))
#endif
void run_with_avx2(const Body& body) {
  body();
}

// An image's masks. The last three are there if only equal values join, and mark the pixels that
// differ from their neighbour to the left, above and behind.
struct Masks {
  const Word* foreground;
  const Word *left = nullptr, *above = nullptr, *behind = nullptr;
};

class Strips {
 public:
  Strips(const ComponentJob& job, const Masks& masks, int count)
      : call_(*job.call),
        size_(job.size),
        masks_(masks),
        row_words_(divide_up(size_.width, kWordBits)),
        first_run_(make_scratch<int32_t>(call_, int64_t{size_.rows()} + 1)) {
    const int32_t unit = size_.depth > 1 ? size_.height : 1;
    const int32_t rows = divide_up(size_.rows() / unit, count) * unit;
    for (int32_t top = 0; top < size_.rows(); top += rows) {
      strips_.push_back({top, top + std::min(rows, size_.rows() - top)});
    }
    first_run_[0] = 0;
    in_parallel([&](const Strip& strip) {
      for (int32_t at = strip.top; at < strip.bottom; ++at)
        first_run_[at + 1] = row(at).count_runs();
    });
    std::partial_sum(first_run_.get(), first_run_.get() + size_.rows() + 1, first_run_.get());
  }

  std::vector<Strip>& all() { return strips_; }
  bool uses_avx2() const { return call_.context().instruction_set != InstructionSet::kBaseline; }

  MaskRow row(int32_t index) const {
    const int64_t start = int64_t{index} * row_words_;
    return {masks_.foreground + start, advanced(masks_.left, start), row_words_};
  }
  const Word* differs_from_above(int32_t row) const {
    return masks_.above + int64_t{row} * row_words_;
  }
  const Word* differs_from_behind(int32_t row) const {
    return masks_.behind + int64_t{row} * row_words_;
  }
  bool repeats_row_above(int32_t row) const {
    const Word* differs = differs_from_above(row);
    return std::all_of(differs, differs + row_words_, [](Word word) { return word == 0; });
  }
  // Also for the row past the last.
  int32_t first_run(int32_t row) const { return first_run_[row]; }
  bool is_empty(int32_t row) const { return first_run(row) == first_run(row + 1); }
  RowPair pair(int32_t lower, int32_t upper) const {
    return {row(lower), row(upper), first_run(lower), first_run(upper)};
  }

  // On this thread, with the context's instruction set.
  template <typename Body>
  void alone(const Body& body) const {
    if (uses_avx2()) {
      run_with_avx2(body);
    } else {
      body();
    }
  }

  template <typename Body>
  void in_parallel(Body body) {
    call_.parallel_for(static_cast<int>(strips_.size()),
                       [&](int index) { alone([&] { body(strips_[index]); }); });
  }

  template <typename Visit>
  void for_each_run(const Strip& strip, Visit visit) const {
    const int64_t most = int64_t{size_.width} + 1;
    const Scratch<int32_t> edges = make_scratch<int32_t>(call_, 2 * most);
    for (int32_t at = strip.top; at < strip.bottom; ++at) {
      row(at).find_edges(edges.get(), edges.get() + most);
      const int32_t z = at / size_.height;
      const int32_t y = at % size_.height;
      const int32_t* edge = edges.get();
      for (int32_t run = first_run(at), last = first_run(at + 1); run < last; ++run, ++edge) {
        visit(Run{run, at, z, y, edge[0], edge[most]});
      }
    }
  }

 private:
  Call& call_;
  const Size size_;
  const Masks masks_;
  const int32_t row_words_;
  Scratch<int32_t> first_run_;
  std::vector<Strip> strips_;
};

}  // namespace foveal::cpu
