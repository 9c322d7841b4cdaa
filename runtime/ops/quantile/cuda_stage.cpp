// The families "sliced" and "bracketed", as extern stages: sizes their teams and scratch, and
// queues their kernels.
#include <HalideRuntime.h>

#include <algorithm>
#include <string>

#include "runtime/core/call.h"
#include "runtime/cuda/embed.h"
#include "runtime/ops/quantile/cuda/plan.h"

FOVEAL_EMBEDDED(fvl_quantile_stage)

namespace foveal::cuda {
namespace {

Module module{fvl_quantile_stage_fatbin};

int power_of_two_from(int value) { return value <= 1 ? 1 : 2 * power_of_two_from((value + 1) / 2); }

// The threads that hold a dense row with so many slices each.
int dense_team(const QuantileJob& job, int slices) {
  const bool is_aligned = reinterpret_cast<uintptr_t>(job.rows) % 16 == 0 &&
                          (job.length | job.row_stride | job.batch_stride) % 4 == 0;
  const int vectors = job.length / 4 + (is_aligned ? 0 : 2);
  const int threads = std::max(divide_up(4 * vectors, kSliceElements * slices), 2);
  return threads <= kWarpThreads ? power_of_two_from(threads)
                                 : divide_up(threads, kWarpThreads) * kWarpThreads;
}

// Those that leave the least room unused. Two leave registers for more threads.
int fittest_slices(const QuantileJob& job) {
  const int pairs = dense_team(job, 2);
  return pairs <= most_row_threads(2) && 2 * pairs <= 3 * dense_team(job, 3) ? 2 : 3;
}

void queue_sliced(Call& call, const QuantileJob& job, int bits) {
  SlicedPlan plan{job, power_of_two_from(divide_up(job.length, 4 * kSliceElements))};
  std::string kernel = "slice_strided_" + std::to_string(bits);
  if (job.element_stride == 1 && bits == 32) {
    const int slices = fittest_slices(job);
    plan.team = dense_team(job, slices);
    kernel = (plan.team < kWarpThreads ? "slice_in_teams_" : "slice_in_blocks_") +
             std::to_string(slices);
  }
  const int threads = plan.team < kWarpThreads ? kTeamsBlockThreads : plan.team;
  const int blocks = divide_up(job.row_count, threads / plan.team);
  void* argument = &plan;
  launch(module, kernel.c_str(), {{blocks, job.batches, 1}, {threads, 1, 1}}, &argument,
         call.stream());
}

// Room for a bracket that by chance holds four deviations more than usual.
int32_t list_capacity(const QuantileJob& job, int samples) {
  float width = 0;
  for (int share = 0; share < job.shares; ++share) {
    const auto q = static_cast<float>(job.q[share]);
    width = std::max(width, 2 * bracket_margin(static_cast<float>(samples), q) + 2);
  }
  const float share = (width + 4 * std::sqrt(width) + 8) / static_cast<float>(samples);
  return static_cast<int32_t>(share * static_cast<float>(job.length)) / 4 * 4 + 4;
}

void queue_bracketed(Call& call, const QuantileJob& job) {
  constexpr int kLongRow = 1 << 18, kListPerBlock = 8192;
  const int64_t rows = int64_t{job.row_count} * job.batches, searches = rows * job.shares;
  const int samplers = job.length >= kLongRow ? kMostSampleThreads : kWarpThreads;
  BracketedPlan plan{job, nullptr, nullptr, nullptr, list_capacity(job, samplers * kSliceElements),
                     0};
  const int64_t pieces = plan.capacity < 5 * kListPerBlock
                             ? 1
                             : std::min<int64_t>(plan.capacity / kListPerBlock,
                                                 divide_up<int64_t>(2 * call.workers(), searches));
  const int64_t bins = pieces > 1 ? 2 * kDigitBins : 0;
  const auto memory = make_scratch<int32_t>(
      call, searches * (int64_t{sizeof(Search) / sizeof(int32_t)} + bins + plan.capacity));
  plan.searches = reinterpret_cast<Search*>(memory.get());
  plan.lists = reinterpret_cast<int32_t*>(plan.searches + searches) + searches * bins;
  if (bins > 0) plan.bins = plan.lists - searches * bins;

  const auto queue = [&](const char* kernel, int64_t blocks, int threads) {
    void* argument = &plan;
    launch(module, kernel, {{blocks, rows, job.shares}, {threads, 1, 1}}, &argument, call.stream());
  };
  queue("bracket", 1, samplers);
  queue("sift", divide_up<int64_t>(int64_t{job.length} + 3, kSiftElements), kSiftThreads);
  for (; plan.round < (pieces > 1 ? kMostRounds : 1); ++plan.round)
    queue("narrow", pieces, kNarrowThreads);
}

}  // namespace
}  // namespace foveal::cuda

// `rows` is (element, row, batch), and `output` (row, batch, share). The tuner's candidates call
// it.
extern "C" __attribute__((visibility("default"))) int fvl_stage_quantile(
    foveal::Call* call, int is_bracketed, const halide_buffer_t* rows, const double* q, int method,
    int nan_policy, int offset, const halide_buffer_t* output) noexcept {
  if (output->is_bounds_query()) return 0;
  // NOLINTBEGIN(performance-no-int-to-ptr): Halide keeps device addresses as integers.
  foveal::cuda::QuantileJob job{reinterpret_cast<const void*>(rows->device),
                                rows->dim[0].extent,
                                rows->dim[1].extent,
                                rows->dim[2].extent,
                                rows->dim[0].stride,
                                rows->dim[1].stride,
                                rows->dim[2].stride,
                                reinterpret_cast<float*>(output->device),
                                output->dim[1].stride,
                                output->dim[2].stride,
                                {},
                                output->dim[2].extent,
                                method,
                                nan_policy,
                                offset};
  // NOLINTEND(performance-no-int-to-ptr)
  std::copy_n(q, job.shares, job.q);
  return call->capture([&] {
    if (is_bracketed != 0) {
      foveal::cuda::queue_bracketed(*call, job);
    } else {
      foveal::cuda::queue_sliced(*call, job, rows->type.bits);
    }
  });
}
