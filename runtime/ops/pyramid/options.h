// The options of pyramid.
#pragma once

#include "runtime/ops/common/options.h"

namespace foveal {

template <typename Struct>
constexpr auto kKindField =
    FOVEAL_FIELD(kind).one_of({"gaussian", "laplacian"}).helped("Of the pyramid");

template <>
struct Fields<foveal_pyramid_options> {
  using Struct = foveal_pyramid_options;
  static constexpr std::tuple kAll{kImageLayoutField<Struct>, kKindField<Struct>};
};

}  // namespace foveal
