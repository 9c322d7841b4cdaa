// What the options of several operations share.
#pragma once

#include "runtime/core/fields.h"
#include "runtime/core/types.h"

namespace foveal {

inline constexpr Types kImageTypes{Type::kFloat32, Type::kUint8, Type::kUint16};

template <typename Struct>
constexpr auto kLayoutField = FOVEAL_FIELD(layout).one_of({"channels_first", "channels_last"});
template <typename Struct>
constexpr auto kImageLayoutField =
    FOVEAL_FIELD(layout).one_of({"channels_first", "channels_last", "grey"});

}  // namespace foveal
