// Measuring on the CPU. Threads take strips of rows.
#include <algorithm>
#include <tuple>

#include "runtime/core/call.h"
#include "runtime/ops/measure/columns.h"

namespace foveal {
namespace {

// Below this many pixels a task is not worth waking a thread for.
constexpr int64_t kSmallestStrip = 1 << 15;
constexpr int kRecentLabels = 256;

// visit(image, first row, last row + 1)
template <typename Visit>
void for_each_strip(Call& call, const MeasureJob& job, Visit visit) {
  const int64_t rows = job.size.rows();
  const auto strips = static_cast<int>(std::clamp<int64_t>(
      job.size.pixels() / kSmallestStrip, 1, divide_up(4 * call.workers(), job.images)));
  call.parallel_for(job.images * strips, [&](int task) {
    const auto top = [&](int strip) { return static_cast<int32_t>(rows * strip / strips); };
    visit(task / strips, top(task % strips), top(task % strips + 1));
  });
}

// The first pixel after `x` that differs from it.
template <typename Bits>
int32_t end_of_run(const Bits* row, int32_t x, int32_t width) {
  constexpr int kStride = 32 / sizeof(Bits);
  const Bits own = row[x++];
  if (x < width && row[x] != own) return x;
  for (; x + kStride <= width; x += kStride) {
    Bits differences = 0;
    for (int i = 0; i < kStride; ++i) differences |= row[x + i] ^ own;
    if (differences != 0) break;
  }
  while (x < width && row[x] == own) ++x;
  return x;
}

template <typename Part>
class Gatherer {
 public:
  Gatherer() {}  // NOLINT(modernize-use-equals-default): a tuple would then zero all the parts.

  void start(const MeasureJob& job, int32_t image) {
    totals_ = advanced(Part::totals(job), job.row_of(image, 1));
    std::fill_n(recent_.labels, kRecentLabels, 0);
  }
  void add(const MeasureJob& job, const LabelRun& run) {
    if (totals_ != nullptr) recent_.add(run.label, Part::of(job, run), totals_);
  }
  void flush() {
    for (int slot = 0; slot < kRecentLabels; ++slot) recent_.flush(slot, totals_);
  }

 private:
  Part* totals_ = nullptr;
  RecentParts<Part, kRecentLabels> recent_;
};

// One pass over the labels, for those of the parts that are wanted.
template <typename... Parts>
void gather(Call& call, const MeasureJob& job) {
  using All = std::tuple<Gatherer<Parts>...>;
  for_each_strip(call, job, [&](int32_t image, int32_t top, int32_t bottom) {
    // Too large for a small thread's stack.
    const Scratch<All> memory = make_scratch<All>(call, 1);
    All& all = *new (memory.get()) All;
    (std::get<Gatherer<Parts>>(all).start(job, image), ...);
    job.with_labels(image, [&](const auto* labels) {
      for (int32_t row = top; row < bottom; ++row) {
        const auto* pixels = labels + row * job.labels.row_stride;
        LabelRun run{image, 0, row, row / job.size.height, row % job.size.height, 0, 0};
        for (; run.left < job.size.width; run.left = run.right) {
          run.right = end_of_run(pixels, run.left, job.size.width);
          run.label = job.label_of(pixels[run.left]);
          if (run.label == 0 || !((std::is_same_v<Parts, Box> || ...) || is_gathered(job, run)))
            continue;
          (std::get<Gatherer<Parts>>(all).add(job, run), ...);
        }
      }
    });
    (std::get<Gatherer<Parts>>(all).flush(), ...);
  });
}

void find_largest(Call& call, const MeasureJob& job) {
  for_each_strip(call, job, [&](int32_t image, int32_t top, int32_t bottom) {
    int32_t largest = 0;
    job.with_labels(image, [&](const auto* labels) {
      for (int32_t row = top; row < bottom; ++row) {
        const auto* pixels = labels + row * job.labels.row_stride;
        for (int32_t x = 0; x < job.size.width; x = end_of_run(pixels, x, job.size.width))
          largest = std::max(largest, job.size_of_label(pixels[x]));
      }
    });
    atomic::raise(job.largest[image], largest);
  });
}

template <typename Visit>
void for_each_row(Call& call, const MeasureJob& job, Visit visit) {
  constexpr int64_t kRowsPerTask = 1024;
  call.parallel_for(static_cast<int>(divide_up(job.all_rows(), kRowsPerTask)), [&](int task) {
    const int64_t end = std::min((task + 1) * kRowsPerTask, job.all_rows());
    for (int64_t row = task * kRowsPerTask; row < end; ++row) visit(row);
  });
}

}  // namespace

void measure_on_cpu(Call& call, const MeasureJob& job) {
  if (job.largest != nullptr) find_largest(call, job);
  if (job.boxes == nullptr) return;
  for_each_row(call, job, [&](int64_t row) { job.boxes[row] = {}; });
  gather<Box>(call, job);
  if (job.has_more_than_boxes()) {
    for_each_row(call, job, [&](int64_t row) { clear_row(job, row); });
    gather<Moments, Outline, Extremes>(call, job);
  }
  if (job.sums != nullptr) gather<Sums>(call, job);
  for_each_row(call, job, [&](int64_t row) { RowWriter(job, row).write(); });
}

}  // namespace foveal
