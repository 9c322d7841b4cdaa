// Copies for the types and strides that no variant takes.
#pragma once

#include "runtime/core/call.h"

namespace foveal {

// `target` is dense. Its type is the source's, or float32 or float64, to which values round.
// Float32 also rounds to float16 and bfloat16.
void copy_into(Call& call, const View& source, const View& target);

// `target` is dense, and of float32 or float64.
void fill_with(Call& call, double value, const View& target);

Held dense_copy(Call& call, const View& source, Type type);

// `source` itself with a dense view's strides, or else a copy.
inline Held made_dense(Call& call, const View& source, std::optional<Type> type = {}) {
  if (source.is_dense() && source.type == type.value_or(source.type))
    return {source.reshaped(source.shape), {}};
  return dense_copy(call, source, type.value_or(source.type));
}

// `source` with its axes merged into groups that end at `ends`. It is copied only if that takes a
// copy, or if it is not of `type`, or if an entry of the first group is too wide to index, or if
// `dense_axis` of the result, where given, would not have stride 1.
Held arranged(Call& call, const View& source, Type type, const Dims& ends, int dense_axis = -1);

}  // namespace foveal
