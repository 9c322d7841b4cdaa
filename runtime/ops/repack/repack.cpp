#include "runtime/ops/repack/repack.h"

#include <array>
#include <cstdlib>
#include <cstring>

#include "kernels/repack.h"
#include "runtime/halide/buffer.h"

namespace foveal {
namespace {

constexpr int kKernelRank = 4;
// Leaves a GPU's flat index room to round up to a block.
constexpr int64_t kLargestPiece = int64_t{1} << 30;

// The unsigned type whose values are this one's bits.
Type bits_of(Type type) {
  const TypeRow* row = find_type({FOVEAL_UINT, row_of(type).dtype.bits, 1});
  if (row == nullptr) fail(FOVEAL_INTERNAL_ERROR, "no kernel copies elements of type ", type);
  return row->type;
}

// `code` is the kind of the source's elements, whose view may show only their bits.
void copy_piece(Call& call, View source, View target, Tag form, int code) {
  if (source.rank() > kKernelRank) {
    for (int64_t index = 0; index < source.shape[0]; ++index) {
      copy_piece(call, source.at(0, index), target.at(0, index), form, code);
    }
    return;
  }
  const View& wider = source.span() > target.span() ? source : target;
  if (wider.span() > kLargestPiece) {
    const auto reach = [&](int axis) {
      return (wider.shape[axis] - 1) * std::max<int64_t>(std::abs(wider.strides[axis]), 1);
    };
    int axis = 0;
    for (int other = 1; other < wider.rank(); ++other) {
      if (reach(other) > reach(axis)) axis = other;
    }
    const int64_t half = wider.shape[axis] / 2;
    const int64_t rest = wider.shape[axis] - half;
    copy_piece(call, source.slice(axis, 0, half), target.slice(axis, 0, half), form, code);
    copy_piece(call, source.slice(axis, half, rest), target.slice(axis, half, rest), form, code);
    return;
  }
  while (source.rank() < kKernelRank) {
    source = source.with_axis(0);
    target = target.with_axis(0);
  }
  call.run(kernels::kRepack, Choice(source.type).trait(form), Buffer(call, source), code,
           Buffer(call, target));
}

// The CPU's kernel takes tiles of the last two axes. The target is densest along the last, and this
// puts the other that the source is densest along beside it.
void pair_densest_axes(View& source, View& target) {
  const int beside = source.rank() - 2;
  int densest = beside;
  for (int axis = beside - 1; axis >= 0; --axis) {
    if (std::abs(source.strides[axis]) < std::abs(source.strides[densest])) densest = axis;
  }
  if (densest == beside) return;
  for (Dims* dims : {&source.shape, &source.strides, &target.shape, &target.strides})
    std::swap((*dims)[densest], (*dims)[beside]);
}

std::optional<View> grouped(std::optional<View> view, const Dims& ends) {
  for (int group = ends.size() - 1; group >= 0 && view; --group) {
    const int64_t first = group > 0 ? ends[group - 1] : 0;
    view = view->merged(static_cast<int>(first), static_cast<int>(ends[group]));
  }
  return view;
}

}  // namespace

void copy_into(Call& call, const View& source, const View& target) {
  if (source.size() == 0) return;
  // As few and as long axes as the strides allow.
  View from = source.with_axis(source.rank());
  for (int axis = from.rank() - 2; axis >= 0; --axis) {
    from = from.merged(axis, axis + 2).value_or(from);
  }
  View to = View::dense(target.data, {target.type, from.shape});
  if (!call.on_gpu()) pair_densest_axes(from, to);
  Tag form = tags::repack::kCopy;
  if (source.type == target.type) {
    from.type = to.type = bits_of(source.type);
  } else if (is_half(target.type)) {
    form = target.type == Type::kFloat16 ? tags::repack::kHalf : tags::repack::kBfloat;
  } else if (target.type == Type::kFloat32 &&
             (source.type == Type::kUint16 || source.type == Type::kInt16)) {
    form = tags::repack::kWiden;
  } else {
    from.type = bits_of(source.type);
    form = target.type == Type::kFloat64 ? tags::repack::kDouble : tags::repack::kSingle;
  }
  copy_piece(call, from, to, form, row_of(source.type).dtype.code);
}

// Devices fill 32 bits at a time, so a double is put together first, and then repeated.
void fill_with(Call& call, double value, const View& target) {
  if (target.type == Type::kFloat32) {
    call.fill(target, static_cast<float>(value));
    return;
  }
  std::array<float, 2> halves{};
  std::memcpy(halves.data(), &value, sizeof value);
  const Held one = make_tensor(call, {Type::kFloat32, {2}});
  for (const int i : {0, 1}) call.fill(one.view.slice(0, i, 1), halves.at(i));
  copy_into(call, {one.view.data, Type::kFloat64, {target.size()}, {0}}, target);
}

Held dense_copy(Call& call, const View& source, Type type) {
  Held copy = make_tensor(call, {type, source.shape});
  copy_into(call, source, copy.view);
  return copy;
}

Held arranged(Call& call, const View& source, Type type, const Dims& ends, int dense_axis) {
  const std::optional<View> borrowed = grouped(source, ends);
  Held result;
  if (borrowed && source.type == type && borrowed->slice(0, 0, 1).span() <= kMostElements &&
      (dense_axis < 0 || borrowed->has_stride(dense_axis, 1))) {
    result.view = *borrowed;
  } else {
    result = dense_copy(call, source, type);
    result.view =
        grouped(result.view, ends).value();  // NOLINT(bugprone-unchecked-optional-access): dense.
  }
  if (dense_axis >= 0) result.view.strides[dense_axis] = 1;
  return result;
}

}  // namespace foveal
