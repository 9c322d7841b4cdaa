#include "runtime/ops/quantile/quantile_kernel.h"

#include "generators/quantile/constants.h"
#include "kernels/quantile.h"
#include "kernels/sorted_quantile.h"
#include "runtime/halide/buffer.h"
#include "runtime/ops/common/batch.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {
namespace {

namespace tag = tags::quantile;

constexpr int kWholeFloats = -1;  // generators/quantile/wide_values.h explains it.
constexpr int64_t kLongestBisected = 65536;
constexpr int64_t kLongestSliced = 49000;  // What one block's registers hold.
// A row's keys stay under the 2 GiB that Halide indexes.
constexpr int64_t kLongestSorted = 1 << 27;
constexpr std::array<std::pair<Tag, int64_t>, 11> kLengthTags{{{tag::kUpto8, 8},
                                                               {tag::kUpto16, 16},
                                                               {tag::kUpto32, 32},
                                                               {tag::kUpto44, 44},
                                                               {tag::kUpto64, 64},
                                                               {tag::kUpto96, 96},
                                                               {tag::kUpto128, 128},
                                                               {tag::kUpto192, 192},
                                                               {tag::kUpto512, 512},
                                                               {tag::kUpto2048, 2048},
                                                               {tag::kUpto16384, 16384}}};

bool is_aligned(const View& rows) {
  return rows.strides[2] == 1 && rows.strides[1] % 4 == 0 && rows.strides[0] % 4 == 0 &&
         reinterpret_cast<uintptr_t>(rows.data) % 16 == 0;
}

// generators/quantile/quantile_generator.cpp explains the tags.
Choice describe(const View& rows, int64_t shares, bool is_smooth) {
  const int64_t length = rows.shape[2];
  const int64_t count = rows.shape[0] * rows.shape[1];
  const bool is_dense = rows.strides[2] == 1;
  const bool full = is_aligned(rows);
  Choice choice(rows.type);
  for (const auto& [upto, longest] : kLengthTags) choice.trait(upto, length <= longest);
  return choice.trait(tag::kNetwork, length <= (is_dense ? 128 : kLongestStrided))
      .trait(tag::kBisect, is_dense && length <= kLongestBisected)
      .trait(tag::kBlock, is_dense)
      .trait(tag::kRadix, is_dense && count <= 65535)
      .trait(tag::kSliced,
             length <=
                 (is_dense && rows.type == Type::kFloat32 ? kLongestSliced : kLongestStridedSliced))
      .trait(tag::kBracketed, is_dense && count <= 65535)
      .trait(tag::kStaged, is_dense)
      .trait(tag::kQ4)
      .trait(tag::kQ8)
      .trait(tag::kFull8, full && length == 8)
      .trait(tag::kFull32, full && length == 32)
      // These only steer the choice of a default.
      .trait(tag::kSmooth, is_smooth && length >= 1 << 20)
      .trait(tag::kLong, length >= 1 << 20)
      .trait(tag::kSeveral, shares > 1)
      .trait(tag::kHandful, shares <= 3)
      .trait(tag::kStrided, !is_dense)
      .trait(tag::kFew, count <= 64 && length > 512)
      .trait(tag::kMany, length <= 32768 || (count >= 128 && length <= count * 1024))
      .shape({count, length, shares});
}

// Finds as many of the quantiles as one variant takes, and tells how many.
int64_t select_some(Call& call, const View& rows, const Shares& shares, int offset,
                    const View& output) {
  const int64_t wanted = std::min<int64_t>(output.shape[0], kMostShares);
  const auto picked = call.pick(kernels::kQuantile, describe(rows, wanted, shares.is_smooth));
  const int64_t room = has_tag(*picked.variant, tag::kQ8)   ? 8
                       : has_tag(*picked.variant, tag::kQ4) ? 4
                                                            : 1;
  int64_t count = std::min(wanted, room);
  if (output.slice(0, 0, count).span() > kMostElements) count = 1;
  std::array<double, kMostShares> q{};
  q.fill(shares.q[0]);  // Spare places then look for elements that are wanted anyway.
  std::copy_n(shares.q, count, q.begin());
  call.run(picked, Buffer(call, rows), q[0], q[1], q[2], q[3], q[4], q[5], q[6], q[7],
           shares.method, shares.nan_policy, offset, uint64_t{0}, call.workers(),
           Buffer(call, output.slice(0, 0, count)));
  return count;
}

// Sorting a row costs about as much as selecting 12 quantiles of it, but takes one thread.
bool is_better_sorted(const Call& call, const View& rows, const View& output) {
  const int64_t length = rows.shape[2];
  const int64_t threads_per_row =
      length > kLongestBisected ? divide_up<int64_t>(call.workers(), rows.size() / length) : 1;
  return !call.on_gpu() && length > kLongestStrided && length <= kLongestSorted &&
         output.shape[0] > 12 * threads_per_row;
}

int64_t sort_for_some(Call& call, const View& rows, const Shares& shares, int offset,
                      const View& output) {
  const int64_t count = std::clamp<int64_t>(kMostElements / output.strides[0], 1, output.shape[0]);
  // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the kernel only reads it.
  const View q = View::dense(const_cast<double*>(shares.q), {Type::kFloat64, {count}});
  call.run(kernels::kSortedQuantile,
           Choice(rows.type)
               .trait(tags::sorted_quantile::kDense)
               .trait(tags::sorted_quantile::kShort, rows.shape[2] <= 4096),
           Buffer(call, rows), Buffer(call, q), shares.method, shares.nan_policy, offset,
           uint64_t{0}, Buffer(call, output.slice(0, 0, count)));
  return count;
}

// The views have the kernel's types, and `offset` tells it what their bits stand for.
void select_all(Call& call, View rows, const Shares& shares, int offset, const View& output) {
  for (int axis = 0; axis < 3; ++axis) {
    if (rows.shape[axis] == 1) rows.strides[axis] = axis == 2 ? 1 : 0;
  }
  // The counters of a long row take tens of kilobytes. Taking few rows at a time bounds them.
  constexpr int64_t kRowsWithCounters = 512;
  const int64_t row_cost = std::max<int64_t>(std::abs(rows.strides[1]), 1);
  const int64_t room = kMostElements - rows.at(0, 0).slice(0, 0, 1).span();
  int64_t most_rows =
      std::clamp<int64_t>(std::min(room / row_cost + 1, kMostElements / row_cost), 1, 1 << 30);
  if (rows.shape[2] > kLongestBisected) most_rows = std::min(most_rows, kRowsWithCounters);

  const auto select = is_better_sorted(call, rows, output) ? sort_for_some : select_some;
  const int64_t cost = std::max(span_per_entry(rows), rows.shape[1]);
  for_each_group(rows.shape[0], cost, [&](int64_t first_entry, int64_t entries) {
    for (int64_t first = 0; first < rows.shape[1]; first += most_rows) {
      const int64_t count = std::min(most_rows, rows.shape[1] - first);
      const View some = rows.slice(0, first_entry, entries).slice(1, first, count);
      const View target = output.slice(1, first_entry, entries).slice(2, first, count);
      for (int64_t done = 0; done < output.shape[0];) {
        done += select(call, some,
                       {shares.q + done, shares.method, shares.nan_policy, shares.is_smooth},
                       offset, target.slice(0, done, output.shape[0] - done));
      }
    }
  });
}

View retyped(View view, Type type) {
  view.type = type;
  return view;
}

}  // namespace

void select_quantiles(Call& call, const View& rows, const Shares& shares, const View& output) {
  if (rows.type == Type::kInt16) {
    select_all(call, retyped(rows, Type::kUint16), shares, 32768, output);
  } else if (real_type(rows.type) == Type::kFloat32) {
    select_all(call, rows, shares, 0, output);
  } else if (output.type == Type::kInt32 || output.type == Type::kUint32) {
    const Held wide = make_tensor(call, {Type::kFloat64, output.shape});
    select_all(call, rows, shares, kWholeFloats, wide.view);
    // Each int64's low half comes first.
    const View halves = View::dense(wide.view.data, {output.type, {output.size(), 2}});
    copy_into(call, halves.at(1, 0), output.reshaped({output.size()}));
  } else {
    select_all(call, retyped(rows, Type::kFloat64), shares, row_of(rows.type).dtype.code,
               retyped(output, Type::kFloat64));
  }
}

}  // namespace foveal
