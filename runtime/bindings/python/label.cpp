// label and the clean-ups.
#include "module.h"

namespace binding {

void bind_label(nb::module_& module) {
  using Options = foveal_label_options;
  bind_options(module, "LabelOptions", foveal_label_options_init)
      .def_rw("connectivity", &Options::connectivity)
      .def_rw("use_threshold", &Options::use_threshold)
      .def_rw("multivalue", &Options::multivalue)
      .def_rw("threshold", &Options::threshold)
      .def_rw("compact", &Options::compact)
      .def_rw("clear_border", &Options::clear_border)
      .def_rw("min_area", &Options::min_area)
      .def_rw("max_area", &Options::max_area)
      .def_rw("max_components", &Options::max_components);
  module.def(
      "label_query",
      [](const Tensor& image, const Tensor* intensity, Options options, int32_t output) {
        options.intensity = or_null(intensity);
        return query(foveal_label_query, image.get(), &options, output);
      },
      nb::arg(), nb::arg().none(), nb::arg(), nb::arg());
  module.def(
      "label",
      [](const Context& context, const Tensor& image, const Tensor* thresholds,
         const Tensor* intensity, const Outputs& given, Options options) {
        options.thresholds = or_null(thresholds);
        options.intensity = or_null(intensity);
        const foveal_label_outputs outputs{sizeof outputs,
                                           0,
                                           find(given, FOVEAL_OUTPUT_LABELS),
                                           find(given, FOVEAL_OUTPUT_COUNT),
                                           find(given, FOVEAL_OUTPUT_AREA),
                                           find(given, FOVEAL_OUTPUT_BBOX),
                                           find(given, FOVEAL_OUTPUT_CENTROID),
                                           find(given, FOVEAL_OUTPUT_FIRST),
                                           find(given, FOVEAL_OUTPUT_INTENSITY_MIN),
                                           find(given, FOVEAL_OUTPUT_INTENSITY_MAX),
                                           find(given, FOVEAL_OUTPUT_INTENSITY_MEAN)};
        context.call(foveal_label, image.get(), &outputs, &options);
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg(), nb::arg());
}

void bind_cleanups(nb::module_& module) {
  using Options = foveal_cleanup_options;
  bind_options(module, "CleanupOptions", foveal_cleanup_options_init)
      .def_rw("connectivity", &Options::connectivity)
      .def_rw("use_threshold", &Options::use_threshold)
      .def_rw("multivalue", &Options::multivalue)
      .def_rw("threshold", &Options::threshold)
      .def_rw("border", &Options::border);
  module.def("cleanup_query", [](const Tensor& image, const Options& options) {
    return query(foveal_cleanup_query, image.get(), &options);
  });
  const auto bind = [&](const char* name, auto function) {
    module.def(
        name,
        [function](const Context& context, const Tensor& image, const Tensor* thresholds,
                   int64_t amount, const Tensor& output, Options options) {
          options.thresholds = or_null(thresholds);
          context.call(function, image.get(), amount, output.get(), &options);
        },
        nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg(), nb::arg());
  };
  bind("remove_small", foveal_remove_small);
  bind("keep_largest", foveal_keep_largest);
  bind("fill_holes", foveal_fill_holes);
}

}  // namespace binding
