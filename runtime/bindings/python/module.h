// What the parts of foveal._core share.
#pragma once

// Every part must see the same casters.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include "context.h"
#include "tensor.h"

namespace binding {

void bind_label(nb::module_& module);
void bind_cleanups(nb::module_& module);
void bind_conv(nb::module_& module);
void bind_quantile(nb::module_& module);
void bind_foveation(nb::module_& module);
void bind_spot(nb::module_& module);

template <typename Options>
nb::class_<Options> bind_options(nb::module_& module, const char* name,
                                 foveal_status (*init)(Options*, size_t)) {
  return nb::class_<Options>(module, name).def("__init__", [init](Options* options) {
    check(init(options, sizeof(Options)));
  });
}

template <typename Function, typename... Arguments>
foveal_spec query(Function function, Arguments... arguments) {
  foveal_spec spec;
  check(function(arguments..., &spec));
  return spec;
}

inline const foveal_tensor* or_null(const Tensor* tensor) {
  return tensor != nullptr ? tensor->get() : nullptr;
}

using Outputs = std::map<int32_t, const Tensor*>;  // By FOVEAL_OUTPUT_*.

inline const foveal_tensor* find(const Outputs& outputs, int32_t which) {
  const auto found = outputs.find(which);
  return found != outputs.end() ? found->second->get() : nullptr;
}

}  // namespace binding
