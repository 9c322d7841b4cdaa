// spot.
#include "module.h"

namespace binding {

void bind_spot(nb::module_& module) {
  using Options = foveal_spot_options;
  bind_options(module, "SpotOptions", foveal_spot_options_init)
      .def_rw("layout", &Options::layout)
      .def_rw("sigma", &Options::sigma)
      .def_rw("background_sigma", &Options::background_sigma)
      .def_rw("threshold_mode", &Options::threshold_mode)
      .def_rw("threshold", &Options::threshold)
      .def_rw("dark", &Options::dark)
      .def_rw("q", &Options::q)
      .def_rw("connectivity", &Options::connectivity)
      .def_rw("clear_border", &Options::clear_border)
      .def_rw("min_area", &Options::min_area)
      .def_rw("max_area", &Options::max_area)
      .def_rw("max_components", &Options::max_components)
      .def_rw("top_k", &Options::top_k)
      .def_rw("patch_size", &Options::patch_size)
      .def_rw("extent", &Options::extent);
  module.def("spot_query", [](const Tensor& images, const Options& options, int32_t output) {
    return query(foveal_spot_query, images.get(), &options, output);
  });
  module.def(
      "spot",
      [](const Context& context, const Tensor& images, const Tensor* channel_weights,
         const Tensor* weight, const Tensor* thresholds, const Outputs& given, Options options) {
        options.channel_weights = or_null(channel_weights);
        options.weight = or_null(weight);
        options.thresholds = or_null(thresholds);
        const foveal_spot_outputs outputs{sizeof outputs,
                                          0,
                                          find(given, FOVEAL_OUTPUT_SCORE),
                                          find(given, FOVEAL_OUTPUT_THRESHOLD),
                                          find(given, FOVEAL_OUTPUT_LABELS),
                                          find(given, FOVEAL_OUTPUT_COUNT),
                                          find(given, FOVEAL_OUTPUT_AREA),
                                          find(given, FOVEAL_OUTPUT_BBOX),
                                          find(given, FOVEAL_OUTPUT_CENTROID),
                                          find(given, FOVEAL_OUTPUT_CHOSEN),
                                          find(given, FOVEAL_OUTPUT_CHOSEN_AREA),
                                          find(given, FOVEAL_OUTPUT_CHOSEN_BBOX),
                                          find(given, FOVEAL_OUTPUT_GAZES),
                                          find(given, FOVEAL_OUTPUT_PATCHES)};
        context.call(foveal_spot, images.get(), &outputs, &options);
      },
      nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), nb::arg().none(), nb::arg(),
      nb::arg());
}

}  // namespace binding
