// Chooses the largest components.
#pragma once

#include <cub/block/block_scan.cuh>

#include "runtime/ops/label/cuda/table.cuh"

namespace foveal::cuda {

// One block narrows down the least key that may be chosen, and then ranks those from it on. Keys
// are distinct, and larger for a larger area, then for a lower label.
class Chooser {
  static constexpr int kDigitBits = 10;  // A bin per thread.
  using Scan = cub::BlockScan<int, kChooseThreads, cub::BLOCK_SCAN_WARP_SCANS>;

 public:
  struct Shared {
    Scan::TempStorage storage;
    int bins[kChooseThreads];
    Wide keys[kMostChosen];
    int digit, above, through, gathered;
  };

  __device__ Chooser(const Plan& plan, Shared& shared)
      : plan_(plan),
        shared_(shared),
        all_(plan.working.of_image(blockIdx.y)),
        count_(plan.count[blockIdx.y]),
        taken_(min(count_, static_cast<int32_t>(plan.job.chosen.rows))),
        row_bits_(32 - __clz(count_)) {}

  __device__ void run() const {
    if (threadIdx.x == 0) shared_.gathered = 0;
    const Wide least = taken_ < count_ ? least_key() : 0;
    __syncthreads();
    for_each_key([&](Wide key) {
      if (key >= least) shared_.keys[atomicAdd(&shared_.gathered, 1)] = key;
    });
    __syncthreads();
    const int gathered = shared_.gathered, rows = static_cast<int>(plan_.job.chosen.rows);
#pragma unroll 1
    for (int slot = thread_index(); slot < max(rows, gathered); slot += kChooseThreads) {
      int place = slot, row = -1;
      if (slot < gathered) {
        const Wide key = shared_.keys[slot];
        place = 0;
        for (int other = 0; other < gathered; ++other) place += shared_.keys[other] > key ? 1 : 0;
        row = count_ - 1 - static_cast<int>(key % (Wide{1} << row_bits_));
      }
      if (place >= rows) continue;
      plan_.job.chosen.of_image(blockIdx.y).copy_row(place, all_, row);
      if (plan_.job.chosen_labels != nullptr)
        plan_.job.chosen_labels[int64_t{blockIdx.y} * rows + place] = row + 1;
    }
  }

 private:
  template <typename Visit>
  __device__ void for_each_key(Visit visit) const {
    constexpr int kInFlight = 4;
#pragma unroll 1
    for (int first = thread_index(); first < count_; first += kInFlight * kChooseThreads) {
      int32_t areas[kInFlight]{};
#pragma unroll
      for (int i = 0; i < kInFlight; ++i)
        areas[i] = all_.area[min(first + i * kChooseThreads, count_ - 1)];
#pragma unroll
      for (int i = 0; i < kInFlight; ++i) {
        const int later = count_ - 1 - first - i * kChooseThreads;
        if (later >= 0) visit(static_cast<Wide>(areas[i]) << row_bits_ | static_cast<Wide>(later));
      }
    }
  }

  // Finds the digit of the key of this rank, from the top. digit_of(key) is past the bins for a key
  // that is out of the running.
  template <typename DigitOf>
  __device__ void find_digit(int rank, DigitOf digit_of) const {
    shared_.bins[threadIdx.x] = 0;
    __syncthreads();
    for_each_key([&](Wide key) {
      if (const Wide digit = digit_of(key); digit < kChooseThreads)
        atomicAdd(&shared_.bins[kChooseThreads - 1 - digit], 1);
    });
    __syncthreads();
    const int own = shared_.bins[threadIdx.x];
    int larger = 0;
    Scan(shared_.storage).ExclusiveSum(own, larger);
    if (larger < rank && rank <= larger + own) {
      shared_.digit = kChooseThreads - 1 - thread_index();
      shared_.above = larger;
      shared_.through = larger + own;
    }
    __syncthreads();
  }

  __device__ Wide least_key() const {
    // An area's exponent and next five bits mostly leave few more than are wanted.
    constexpr int kDropped = 23 - 5, kOfOne = 127 << 5;
    find_digit(taken_, [&](Wide key) {
      return static_cast<Wide>(
          (__float_as_int(__int2float_rz(static_cast<int>(key >> row_bits_))) >> kDropped) -
          kOfOne);
    });
    if (shared_.through <= min(taken_ + 64, kMostChosen))
      return static_cast<Wide>(__int_as_float((shared_.digit + kOfOne) << kDropped)) << row_bits_;

    Wide prefix = 0;
    const int key_bits = row_bits_ + 32 - __clz(plan_.job.size.pixels());
#pragma unroll 1
    for (int shift = (key_bits - 1) / kDigitBits * kDigitBits, rank = taken_; shift >= 0;
         shift -= kDigitBits) {
      prefix <<= kDigitBits;
      find_digit(rank, [&](Wide key) { return (key >> shift) - prefix; });
      prefix |= shared_.digit;
      rank -= shared_.above;
    }
    return prefix;
  }

  const Plan& plan_;
  Shared& shared_;
  const Table all_;
  const int32_t count_, taken_;
  const int row_bits_;
};

// An image's first block chooses, and the others hand the caller its table.
FOVEAL_KERNEL(choose_and_export, Plan, plan, kChooseThreads) {
  __shared__ Chooser::Shared shared;
  if (blockIdx.x == 0) {
    Chooser(plan, shared).run();
  } else {
    export_row(plan, int64_t{blockIdx.x - 1} * kChooseThreads + threadIdx.x);
  }
}

}  // namespace foveal::cuda
