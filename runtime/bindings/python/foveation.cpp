// pyramid, foveate and gaze.
#include "module.h"

namespace binding {
namespace {

using Tensors = std::vector<const Tensor*>;

std::vector<foveal_tensor> as_array(const Tensors& tensors) {
  std::vector<foveal_tensor> array;
  for (const Tensor* tensor : tensors) array.push_back(*tensor->get());
  return array;
}

}  // namespace

void bind_foveation(nb::module_& module) {
  bind_options(module, "PyramidOptions", foveal_pyramid_options_init)
      .def_rw("layout", &foveal_pyramid_options::layout)
      .def_rw("kind", &foveal_pyramid_options::kind);
  module.def("pyramid_query",
             [](const Tensor& images, const foveal_pyramid_options& options, int32_t level) {
               return query(foveal_pyramid_query, images.get(), &options, level);
             });
  module.def("pyramid", [](const Context& context, const Tensor& images, const Tensors& levels,
                           const foveal_pyramid_options& options) {
    context.call(foveal_pyramid, images.get(), as_array(levels).data(),
                 static_cast<int32_t>(levels.size()), &options);
  });

  using Options = foveal_foveate_options;
  bind_options(module, "FoveateOptions", foveal_foveate_options_init)
      .def_rw("layout", &Options::layout)
      .def_rw("kind", &Options::kind)
      .def_rw("mode", &Options::mode)
      .def_rw("patch_height", &Options::patch_height)
      .def_rw("patch_width", &Options::patch_width);
  module.def("foveate_query",
             [](const Tensors& levels, const Tensor& gazes, const Options& options) {
               return query(foveal_foveate_query, as_array(levels).data(),
                            static_cast<int32_t>(levels.size()), gazes.get(), &options);
             });
  module.def("foveate", [](const Context& context, const Tensors& levels, const Tensor& gazes,
                           const Tensor& patches, const Options& options) {
    context.call(foveal_foveate, as_array(levels).data(), static_cast<int32_t>(levels.size()),
                 gazes.get(), patches.get(), &options);
  });
  module.def("gaze",
             [](int64_t height, int64_t width, double x, double y, double sigma, double radius) {
               std::array<float, 5> gaze{};
               check(foveal_gaze(height, width, x, y, sigma, radius, gaze.data()));
               return gaze;
             });
}

}  // namespace binding
