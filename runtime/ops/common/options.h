// What the options of several operations share.
#pragma once

#include "runtime/core/fields.h"
#include "runtime/core/types.h"

namespace foveal {

inline constexpr Types kImageTypes{Type::kFloat32, Type::kUint8, Type::kUint16};
inline constexpr Types kLabelTypes{Type::kBool,   Type::kInt8,   Type::kUint8,
                                   Type::kInt16,  Type::kUint16, Type::kInt32,
                                   Type::kUint32, Type::kInt64,  Type::kUint64};

// It leaves a GPU's flat index room to round up to a block.
constexpr int64_t kMostTableRows = INT32_MAX - 1023;

template <typename Struct>
constexpr auto kSpacingField = FOVEAL_FIELD(spacing).by_default(FOVEAL_UNSET);
template <typename Struct>
constexpr auto kLayoutField = FOVEAL_FIELD(layout).one_of({"channels_first", "channels_last"});
template <typename Struct>
constexpr auto kImageLayoutField =
    FOVEAL_FIELD(layout).one_of({"channels_first", "channels_last", "grey"});

template <>
struct Fields<foveal_regions_outputs> {
  using Struct = foveal_regions_outputs;
  static constexpr std::tuple kAll{
      FOVEAL_FIELD(reserved),
      FOVEAL_FIELD(labels).queried_as(FOVEAL_OUTPUT_LABELS),
      FOVEAL_FIELD(count).queried_as(FOVEAL_OUTPUT_COUNT),
  };
};

}  // namespace foveal
