// What is gathered of an object's shape. Each part has of(job, run), add_to and totals(job).
#pragma once

#include "runtime/ops/label/tally.h"
#include "runtime/ops/measure/job.h"
#include "runtime/ops/measure/totals.h"

namespace foveal {

// Labelling's own statistics.
struct Box {
  static constexpr int kLongestSpeck = 4;

  Tally tally;

  FOVEAL_ANY_DEVICE static Box* totals(const MeasureJob& job) { return job.boxes; }
  FOVEAL_ANY_DEVICE static Box of(const MeasureJob& job, const LabelRun& run) {
    return {Tally::of_run(job.size, run.z, run.y, run.left, run.right)};
  }

  // Of a whole object: whether it is one short run, or absent. The other parts of such a speck are
  // sooner found from that run than gathered.
  FOVEAL_ANY_DEVICE bool is_speck() const {
    const auto side = [&](int axis) { return tally.high[axis] - tally.low[axis]; };
    return tally.area == 0 ||
           (tally.area <= kLongestSpeck && side(2) == tally.area && side(1) == 1 && side(0) == 1);
  }

  template <typename How>
  FOVEAL_ANY_DEVICE void add_to(Box& total, How /*how*/) const {
    How::add(total.tally.area, tally.area);
    FOVEAL_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      How::lower(total.tally.low[axis], tally.low[axis]);
      How::raise(total.tally.high[axis], tally.high[axis]);
      How::add(total.tally.sum[axis], tally.sum[axis]);
    }
  }
};

// Whether the parts after the box need this run.
FOVEAL_ANY_DEVICE inline bool is_gathered(const MeasureJob& job, const LabelRun& run) {
  return run.right - run.left > Box::kLongestSpeck ||
         !job.boxes[job.row_of(run.image, run.label)].is_speck();
}

// The sums of the coordinates' products.
struct Moments {
  Int128 sums[6] = {};

  // Of the axes a <= b, among z, y and x.
  FOVEAL_ANY_DEVICE static int index_of(int a, int b) { return b * (b + 1) / 2 + a; }

  FOVEAL_ANY_DEVICE static Moments* totals(const MeasureJob& job) { return job.moments; }
  FOVEAL_ANY_DEVICE static Moments of(const MeasureJob& /*job*/, const LabelRun& run) {
    const auto times = [](uint64_t a, uint64_t b) {
      return static_cast<Int128>(static_cast<unsigned __int128>(a) * b);
    };
    const uint64_t length = run.right - run.left, z = run.z, y = run.y, left = run.left;
    // Of 0 to length - 1: the sum, and by its factors the sum of the squares.
    const uint64_t steps = length * (length - 1) / 2, odd = 2 * length - 1;
    const Int128 squares = odd % 3 == 0 ? times(steps, odd / 3) : times(steps / 3, odd);
    const uint64_t x = left * length + steps;
    return {{times(z * length, z), times(z * length, y), times(y * length, y), times(x, z),
             times(x, y), times(x + steps, left) + squares}};
  }

  template <typename How>
  FOVEAL_ANY_DEVICE void add_to(Moments& total, How /*how*/) const {
    FOVEAL_UNROLL
    for (int i = 0; i < 6; ++i) How::add(total.sums[i], sums[i]);
  }
};

// Of an image's object: how its pixels touch the four neighbours that come before them.
struct Outline {
  uint32_t straight_pairs = 0, diagonal_pairs = 0;
  int32_t euler_number = 0;

  FOVEAL_ANY_DEVICE static Outline* totals(const MeasureJob& job) { return job.outlines; }
  FOVEAL_ANY_DEVICE static Outline of(const MeasureJob& job, const LabelRun& run) {
    Outline outline;
    job.with_labels(run.image, [&](const auto* labels) {
      const auto* row = labels + run.row * job.labels.row_stride;
      const auto is_own = [&](int up, int32_t x) -> uint32_t {
        const bool exists = run.y >= up && x >= 0 && x < job.size.width;
        return exists && job.label_of(row[x - up * job.labels.row_stride]) == run.label ? 1 : 0;
      };
      uint32_t left = is_own(0, run.left - 1), up_left = is_own(1, run.left - 1),
               up = is_own(1, run.left);
      for (int32_t x = run.left; x < run.right; ++x) {
        const uint32_t up_right = is_own(1, x + 1);
        outline.straight_pairs += left + up;
        outline.diagonal_pairs += up_left + up_right;
        // A pixel is a new part, less one for each group of neighbours that it joins.
        outline.euler_number += 1 - static_cast<int32_t>(up != 0 ? 1 : (left | up_left) + up_right);
        left = 1;
        up_left = up;
        up = up_right;
      }
    });
    return outline;
  }

  template <typename How>
  FOVEAL_ANY_DEVICE void add_to(Outline& total, How /*how*/) const {
    How::add(total.straight_pairs, straight_pairs);
    How::add(total.diagonal_pairs, diagonal_pairs);
    How::add(total.euler_number, euler_number);
  }
};

}  // namespace foveal
