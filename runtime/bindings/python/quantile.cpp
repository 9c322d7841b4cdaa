// quantile.
#include "module.h"

namespace binding {

void bind_quantile(nb::module_& module) {
  using Options = foveal_quantile_options;
  using Axes = std::vector<int32_t>;
  const auto with_axes = [](Options options, const Axes& axes) {
    static constexpr int32_t kNone = 0;  // A null pointer would mean the last axis.
    options.axes = axes.empty() ? &kNone : axes.data();
    options.axis_count = static_cast<int32_t>(axes.size());
    return options;
  };
  bind_options(module, "QuantileOptions", foveal_quantile_options_init)
      .def_rw("method", &Options::method)
      .def_rw("nan_policy", &Options::nan_policy);
  module.def("quantile_query",
             [=](const Tensor& x, size_t q_count, const Axes& axes, const Options& given) {
               const Options options = with_axes(given, axes);
               return query(foveal_quantile_query, x.get(), q_count, &options);
             });
  // `output` is dense, and may have any shape with the right number of elements.
  module.def("quantile", [=](const Context& context, const Tensor& x, const std::vector<double>& q,
                             const Axes& axes, const Tensor& output, const Options& given) {
    const Options options = with_axes(given, axes);
    foveal_spec spec = query(foveal_quantile_query, x.get(), q.size(), &options);
    foveal_tensor target = *output.get();
    if (bytes_of(target.dtype, target.shape, target.ndim) ==
        bytes_of(spec.dtype, spec.shape, spec.ndim)) {
      target.ndim = spec.ndim;
      target.shape = spec.shape;
      target.strides = nullptr;
    }
    context.call(foveal_quantile, x.get(), q.data(), q.size(), &target, &options);
  });
}

}  // namespace binding
