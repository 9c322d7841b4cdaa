// The family "bracketed": a sample brackets a quantile, one pass over the row lists the keys inside
// the bracket, and a radix selection finds it among those. If the bracket missed, or its list is
// full, the selection reads the row instead. blockIdx.y is the row, and blockIdx.z the quantile.
#pragma once

#include <cub/block/block_scan.cuh>

#include "runtime/ops/quantile/cuda/slices.cuh"

namespace foveal::cuda {

struct OwnSearch {
  int share, batch, row;
  int64_t index;
  const float* values;
  Search& search;
  int32_t* list;

  __device__ explicit OwnSearch(const BracketedPlan& plan)
      : share(static_cast<int>(blockIdx.z)),
        batch(static_cast<int>(blockIdx.y) / plan.row_count),
        row(static_cast<int>(blockIdx.y) % plan.row_count),
        index(blockIdx.z * gridDim.y + blockIdx.y),
        values(row_start<float>(plan, batch, row)),
        search(plan.searches[index]),
        list(plan.lists + index * plan.capacity) {}
};

// One element from each of many equal stretches, at a place that no pattern in the row can follow.
FOVEAL_KERNEL(bracket, BracketedPlan, plan, kMostSampleThreads) {
  const OwnSearch own(plan);
  const int stretch_bits = __clz(static_cast<int>(blockDim.x) * kSliceElements - 1);
  Slices<32, 1> sample;
#pragma unroll
  for (uint32_t index = 0; index < kSliceElements; ++index) {
    const uint32_t stretch = index * blockDim.x + threadIdx.x;
    uint32_t scrambled = (stretch + 1) * 0x9e3779b1U;
    scrambled = (scrambled ^ (scrambled >> 15)) * 0x85ebca6bU;
    const uint32_t fraction = __funnelshift_l(scrambled, stretch, stretch_bits);
    sample.words[0][index] = __float_as_uint(own.values[__umulhi(fraction, plan.length)]);
  }
  for (int bin = thread_index(); plan.bins != nullptr && bin < 2 * kDigitBins; bin += blockDim.x)
    plan.bins[own.index * 2 * kDigitBins + bin] = 0;
  sample.hold_first(kSliceElements);
  sample.transpose();
  BlockTeam team;
  const uint32_t nans = team.sum(sample.order_floats(plan.nan_policy == FOVEAL_NAN_SANITIZE));
  const int count = static_cast<int>(blockDim.x * kSliceElements - nans);
  const auto q = static_cast<float>(plan.q[own.share]);
  const float centre = q * static_cast<float>(count - 1);
  const float margin = bracket_margin(static_cast<float>(count), q);
  const int low = __float2int_rd(centre - margin), high = __float2int_ru(centre + margin);
  const uint2 keys = sample.select(team, max(low, 0), high);
  if (threadIdx.x > 0) return;
  own.search = {low < 0 ? -1 - kInfinityKey : signed_key(keys.x),
                high >= count ? kInfinityKey : signed_key(keys.y)};
}

// Pieces start at multiples of 16 bytes, so the first may be short. Gives how many keys are
// padding, which is NaN's key.
__device__ inline int load_piece(const BracketedPlan& plan, const float* values,
                                 int32_t (&keys)[32]) {
  const int64_t start = int64_t{blockIdx.x} * kSiftElements -
                        static_cast<int64_t>(reinterpret_cast<uintptr_t>(values) / 4 % 4);
  float held[32]{};
  if (start >= 0 && start + kSiftElements <= plan.length) {
#pragma unroll
    for (int index = 0; index < 8; ++index) {
      *reinterpret_cast<float4*>(held + 4 * index) =
          reinterpret_cast<const float4*>(values + start)[index * kSiftThreads + threadIdx.x];
    }
#pragma unroll
    for (int index = 0; index < 32; ++index) keys[index] = key_of(plan, held[index]);
    return 0;
  }
  const auto place = [&](int index) {
    return static_cast<uint32_t>(start) + index * kSiftThreads + threadIdx.x;
  };
  int padding = 0;
#pragma unroll
  for (int index = 0; index < 32; ++index) {
    if (place(index) < plan.length) held[index] = values[place(index)];
  }
#pragma unroll
  for (int index = 0; index < 32; ++index) {
    keys[index] = place(index) < plan.length ? key_of(plan, held[index]) : kNanKey;
    padding += place(index) < plan.length ? 0 : 1;
  }
  return padding;
}

// Keys that equal an end of the bracket are only counted, so ties never fill the list.
FOVEAL_KERNEL(sift, BracketedPlan, plan, kSiftThreads, 4) {
  __shared__ int32_t staged[kSiftElements];
  __shared__ uint32_t staged_count, outer_counts, end_counts, list_start;
  const OwnSearch own(plan);
  const int32_t low = own.search.low, high = own.search.high;
  if (threadIdx.x == 0) staged_count = outer_counts = end_counts = 0;
  int32_t keys[32]{};
  const int padding = load_piece(plan, own.values, keys);
  uint32_t outer = 0, ends = 0, inside = 0;  // The first two hold two counts each.
#pragma unroll
  for (int index = 0; index < 32; ++index) {
    const int32_t key = keys[index];
    if (key < low) outer += 1;
    if (key == kNanKey) outer += 1 << 16;
    if (key == low) ends += 1;
    if (key == high) ends += 1 << 16;
    if (key > low && key < high) inside += 1U << index;
  }
  outer = warp_sum(outer - (padding << 16));
  ends = warp_sum(ends);
  __syncthreads();
  if (lane_index() == 0) atomicAdd(&outer_counts, outer), atomicAdd(&end_counts, ends);
  int32_t* next = staged + atomicAdd(&staged_count, __popc(inside));
#pragma unroll
  for (int index = 0; index < 32; ++index) {
    if ((inside >> index & 1) != 0) *next++ = keys[index];
  }
  __syncthreads();
  if (threadIdx.x == 0) {
    const auto add = [](int32_t& total, uint32_t count) {
      if (count != 0) atomicAdd(&total, static_cast<int32_t>(count));
    };
    add(own.search.nans, outer_counts >> 16);
    add(own.search.at_low, end_counts & 0xffff);
    add(own.search.at_high, low == high ? 0 : end_counts >> 16);
    list_start = static_cast<uint32_t>(
        atomicAdd(&own.search.under_and_listed, Wide{outer_counts & 0xffff} << 32 | staged_count));
  }
  __syncthreads();
  if (list_start + staged_count > plan.capacity) return;
  for (uint32_t index = threadIdx.x; index < staged_count; index += kSiftThreads)
    own.list[list_start + index] = staged[index];
}

// A round counts the next digit of the keys in each neighbour's span. A single block runs all the
// rounds. Several take a launch for each, and the last to finish narrows the spans.
class Narrower {
 public:
  using Scan = cub::BlockScan<Wide, kNarrowThreads, cub::BLOCK_SCAN_WARP_SCANS>;
  struct Shared {
    Scan::TempStorage scan;
    int32_t bins[2 * kDigitBins];
    Spans spans;
    bool is_last;
  };

  __device__ Narrower(const BracketedPlan& plan, Shared& shared)
      : plan_(plan),
        shared_(shared),
        own_(plan),
        search_(own_.search),
        quantile_(plan, own_.share, search_.nans),
        under_(static_cast<int32_t>(search_.under_and_listed >> 32)),
        listed_(static_cast<int32_t>(search_.under_and_listed)),
        reads_row_(listed_ > plan.capacity || quantile_.rank(0) < under_ ||
                   quantile_.rank(1) >= under_ + search_.at_low + listed_ + search_.at_high) {}

  __device__ void run() {
    Spans spans = plan_.round == 0 ? first_spans() : search_.spans;
    if (spans.bits == 0 && (plan_.round > 0 || blockIdx.x > 0)) return;
    while (spans.bits > 0) {
      count(spans);
      if (gridDim.x > 1 && !gather(spans)) return;
      spans = narrowed(spans);
      if (gridDim.x > 1) break;
    }
    if (threadIdx.x > 0) return;
    own_.search.spans = spans;
    if (spans.bits > 0) return;
    result_of(plan_, own_.share, own_.batch, own_.row) =
        quantile_.between_keys(spans.first[0], spans.first[1]);
  }

 private:
  __device__ static int shift_of(const Spans& spans) { return max(spans.bits - kDigitBits, 0); }
  __device__ static bool are_apart(const Spans& spans) { return spans.first[0] != spans.first[1]; }
  __device__ static int bins_of(const Spans& spans) { return kDigitBins << are_apart(spans); }

  __device__ Spans first_spans() const {
    if (quantile_.is_undefined()) return {};
    if (reads_row_) return {32, {INT32_MIN, INT32_MIN}, {quantile_.rank(0), quantile_.rank(1)}};
    const uint32_t width = static_cast<uint32_t>(search_.high) - search_.low;
    return {32 - __clz(static_cast<int>(width)),
            {search_.low, search_.low},
            {quantile_.rank(0) - under_, quantile_.rank(1) - under_}};
  }

  __device__ void count(const Spans& spans) const {
    for (int bin = thread_index(); bin < bins_of(spans); bin += kNarrowThreads)
      shared_.bins[bin] = 0;
    __syncthreads();
#pragma unroll 1
    for (int side = 0; side * kDigitBins < bins_of(spans); ++side) count_side(spans, side);
    __syncthreads();
  }

  __device__ void count_side(const Spans& spans, int side) const {
    int32_t* bins = shared_.bins + side * kDigitBins;
    const uint32_t first = side == 0 ? spans.first[0] : spans.first[1];
    // Keys from under the span may wrap into its last bins, past all that belong there.
    const auto add = [&, shift = shift_of(spans)](int32_t key, int32_t weight = 1) {
      if (const uint32_t bin = (key - first) >> shift; bin < kDigitBins)
        atomicAdd(&bins[bin], weight);
    };
    const uint32_t own = blockIdx.x * kNarrowThreads + threadIdx.x;
    const uint32_t stride = gridDim.x * kNarrowThreads;
    if (reads_row_) {
      for (uint32_t index = own; index < plan_.length; index += stride)
        add(key_of(plan_, own_.values[index]));
      return;
    }
    if (own < 2)
      add(own == 0 ? search_.low : search_.high, own == 0 ? search_.at_low : search_.at_high);
    constexpr uint32_t kInFlight = 4;
    const uint32_t vectors = listed_ / 4;
    const int32_t loose = own < listed_ % 4 ? own_.list[4 * vectors + own] : 0;
#pragma unroll 1
    for (uint32_t start = own; start < vectors; start += kInFlight * stride) {
      int4 held[kInFlight]{};
#pragma unroll
      for (uint32_t index = 0; index < kInFlight; ++index)
        held[index] =
            reinterpret_cast<const int4*>(own_.list)[min(start + index * stride, vectors - 1)];
#pragma unroll
      for (uint32_t index = 0; index < kInFlight && start + index * stride < vectors; ++index)
        add(held[index].x), add(held[index].y), add(held[index].z), add(held[index].w);
    }
    if (own < listed_ % 4) add(loose);
  }

  // True in the block that then has the counts of all.
  __device__ bool gather(const Spans& spans) const {
    int32_t* totals = plan_.bins + own_.index * 2 * kDigitBins;
    for (int bin = thread_index(); bin < bins_of(spans); bin += kNarrowThreads) {
      if (shared_.bins[bin] != 0) atomicAdd(&totals[bin], shared_.bins[bin]);
    }
    if (!is_last_block(own_.search.pieces_done, shared_.is_last)) return false;
#pragma unroll
    for (int bin = thread_index(); bin < 2 * kDigitBins; bin += kNarrowThreads)
      shared_.bins[bin] = __ldcg(&totals[bin]);
    for (int bin = thread_index(); bin < bins_of(spans); bin += kNarrowThreads) totals[bin] = 0;
    __syncthreads();
    return true;
  }

  __device__ Spans narrowed(const Spans& spans) const {
    constexpr int kEach = kDigitBins / kNarrowThreads;
    const int first_bin = thread_index() * kEach;
    const int32_t* bins[2]{shared_.bins + first_bin,
                           shared_.bins + first_bin + (are_apart(spans) ? kDigitBins : 0)};
    Wide before = 0;  // Both sides' counts.
    for (int index = 0; index < kEach; ++index)
      before += static_cast<Wide>(bins[1][index]) << 32 | static_cast<Wide>(bins[0][index]);
    Scan(shared_.scan).ExclusiveSum(before, before);
#pragma unroll
    for (int side = 0; side < 2; ++side) {
      int32_t rank = spans.rank[side] - static_cast<int32_t>(before >> 32 * side);
      for (int index = 0; index < kEach && rank >= 0; rank -= bins[side][index++]) {
        if (rank >= bins[side][index]) continue;
        const uint32_t offset = static_cast<uint32_t>(first_bin + index) << shift_of(spans);
        shared_.spans.first[side] = static_cast<int32_t>(spans.first[side] + offset);
        shared_.spans.rank[side] = rank;
        shared_.spans.bits = shift_of(spans);
      }
    }
    __syncthreads();
    return shared_.spans;
  }

  const BracketedPlan& plan_;
  Shared& shared_;
  const OwnSearch own_;
  const Search search_;
  const Quantile quantile_;
  const int32_t under_, listed_;
  const bool reads_row_;
};

FOVEAL_KERNEL(narrow, BracketedPlan, plan, kNarrowThreads, 3) {
  __shared__ Narrower::Shared shared;
  Narrower(plan, shared).run();
}

}  // namespace foveal::cuda
