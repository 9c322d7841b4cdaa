// Describes a selection to dispatch, and runs the variants that it picks.
#pragma once

#include "runtime/core/call.h"

namespace foveal {

constexpr int64_t kLongestStrided = 64, kLongestStridedSliced = 1024;

// Longer rows of this `selected_type` must be dense.
inline int64_t longest_strided(const Call& call, Type type) {
  return call.on_gpu() && size_of(type) <= 4 ? kLongestStridedSliced : kLongestStrided;
}

struct Shares {
  const double* q;  // From 0 to 1, one for each entry of the output's first axis.
  int32_t method, nan_policy;
  bool is_smooth = false;  // A hint that neighbours in a row are alike.
};

// The type in which elements of this one are selected. It holds all their values.
constexpr Type selected_type(Type type) {
  const bool is_read = type == Type::kUint8 || type == Type::kUint16 || type == Type::kInt16 ||
                       type == Type::kInt64 || type == Type::kUint64;
  return is_read ? type : real_type(type);
}

constexpr Type quantile_type(Type input, int32_t method) {
  const bool picks = method != FOVEAL_METHOD_LINEAR && method != FOVEAL_METHOD_MIDPOINT;
  return picks && real_type(input) == Type::kFloat64 ? input : real_type(input);
}

// `rows` is (batch, row, element), not empty, and of a `selected_type`. `output` is dense
// (q, batch, row), and of the `quantile_type` of what the rows stand for.
void select_quantiles(Call& call, const View& rows, const Shares& shares, const View& output);

}  // namespace foveal
