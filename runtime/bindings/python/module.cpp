// foveal._core: the C interface, function for function. The Python package does the rest.
#include <nanobind/stl/array.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <array>
#include <map>
#include <string>

#include "tensor.h"

namespace binding {
namespace {

using Outputs = std::map<int32_t, const Tensor*>;  // By FOVEAL_OUTPUT_*.
using Tensors = std::vector<const Tensor*>;

class Context {
 public:
  Context(int32_t device_type, int32_t device_id) {
    foveal_context_options options;
    check(foveal_context_options_init(&options, sizeof options));
    options.device = {device_type, device_id};
    foveal_context* made = nullptr;
    check(foveal_context_create(&options, &made));
    context_.reset(made);
  }

  // Calls a function of the C interface on this context, without the GIL.
  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments) const {
    foveal_status status = FOVEAL_OK;
    {
      const nb::gil_scoped_release unlocked;
      status = function(context_.get(), arguments...);
    }
    check(status);
  }

 private:
  std::unique_ptr<foveal_context, decltype(&foveal_context_destroy)> context_{
      nullptr, foveal_context_destroy};
};

template <typename Function, typename... Arguments>
foveal_spec query(Function function, Arguments... arguments) {
  foveal_spec spec;
  check(function(arguments..., &spec));
  return spec;
}

const foveal_tensor* or_null(const Tensor* tensor) {
  return tensor != nullptr ? tensor->get() : nullptr;
}

const foveal_tensor* find(const Outputs& outputs, int32_t which) {
  const auto found = outputs.find(which);
  return found != outputs.end() ? found->second->get() : nullptr;
}

std::vector<foveal_tensor> as_array(const Tensors& tensors) {
  std::vector<foveal_tensor> array;
  for (const Tensor* tensor : tensors) array.push_back(*tensor->get());
  return array;
}

template <typename Options>
nb::class_<Options> bind_options(nb::module_& module, const char* name,
                                 foveal_status (*init)(Options*, size_t)) {
  return nb::class_<Options>(module, name).def("__init__", [init](Options* options) {
    check(init(options, sizeof(Options)));
  });
}

// Per spatial axis.
template <auto kField>
void bind_axes(nb::class_<foveal_conv_options>& options, const char* name) {
  using Axes = std::array<int32_t, 3>;
  options.def_prop_rw(
      name,
      [](const foveal_conv_options& self) {
        return Axes{(self.*kField)[0], (self.*kField)[1], (self.*kField)[2]};
      },
      [](foveal_conv_options& self, const Axes& axes) {
        std::copy(axes.begin(), axes.end(), self.*kField);
      });
}

void bind_basics(nb::module_& module) {
  module.def("version", foveal_version);
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::handle>())
      .def_prop_ro("shape", [](const Tensor& self) {
        return std::vector<int64_t>(self.get()->shape, self.get()->shape + self.get()->ndim);
      });
  nb::class_<foveal_spec>(module, "Spec")
      .def_prop_ro("shape",
                   [](const foveal_spec& self) {
                     return std::vector<int64_t>(self.shape, self.shape + self.ndim);
                   })
      .def_prop_ro("dtype",
                   [](const foveal_spec& self) {
                     if (self.dtype.code == FOVEAL_BOOL) return std::string("bool");
                     const char* kind = std::array{"int", "uint", "float"}.at(self.dtype.code);
                     return kind + std::to_string(self.dtype.bits);
                   })
      .def("reshaped", [](foveal_spec self, const std::vector<int64_t>& shape) {
        if (shape.size() > FOVEAL_MAX_RANK) throw nb::value_error("the output has too many axes");
        self.ndim = static_cast<int32_t>(shape.size());
        std::copy(shape.begin(), shape.end(), self.shape);
        return self;
      });
  nb::class_<DeviceMemory>(module, "DeviceMemory")
      .def(nb::init<int, const foveal_spec&>())
      .def("capsule", &DeviceMemory::capsule);
  nb::class_<Context>(module, "Context")
      .def(nb::init<int32_t, int32_t>())
      .def("set_threads", [](const Context& self,
                             int32_t threads) { self.call(foveal_context_set_threads, threads); })
      .def("set_stream",
           [](const Context& self, uintptr_t stream) {
             // NOLINTNEXTLINE(performance-no-int-to-ptr): Python passes streams as integers.
             self.call(foveal_context_set_stream, reinterpret_cast<void*>(stream));
           })
      .def("synchronize", [](const Context& self) { self.call(foveal_synchronize); })
      .def("largest", [](const Context& self, const Tensor& counts) {
        const foveal_tensor& tensor = *counts.get();
        const size_t bytes = bytes_of(tensor.dtype, tensor.shape, tensor.ndim);
        std::vector<int32_t> values(bytes / sizeof(int32_t) + 1);
        self.call(foveal_copy_to_host, values.data(),
                  static_cast<const char*>(tensor.data) + tensor.byte_offset, bytes);
        return *std::max_element(values.begin(), values.end());
      });
}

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

class ConvPlan {
 public:
  ConvPlan(const Context& context, const Tensor& weight, const Tensor* bias,
           const foveal_conv_options& options) {
    foveal_conv_plan* made = nullptr;
    context.call(foveal_conv_plan_create, weight.get(), or_null(bias), &options, &made);
    plan_.reset(made);
  }

  const foveal_conv_plan* get() const { return plan_.get(); }

 private:
  std::unique_ptr<foveal_conv_plan, decltype(&foveal_conv_plan_destroy)> plan_{
      nullptr, foveal_conv_plan_destroy};
};

void bind_conv(nb::module_& module) {
  using Options = foveal_conv_options;
  auto options_class = bind_options(module, "ConvOptions", foveal_conv_options_init);
  options_class.def_rw("layout", &Options::layout)
      .def_rw("padding", &Options::padding)
      .def_rw("padding_mode", &Options::padding_mode)
      .def_rw("groups", &Options::groups)
      .def_rw("activation", &Options::activation);
  bind_axes<&Options::stride>(options_class, "stride");
  bind_axes<&Options::dilation>(options_class, "dilation");
  bind_axes<&Options::padding_before>(options_class, "padding_before");
  bind_axes<&Options::padding_after>(options_class, "padding_after");
  module.def("conv_query", [](const Tensor& x, const Tensor& weight, const Options& options) {
    return query(foveal_conv_query, x.get(), weight.get(), &options);
  });
  module.def(
      "conv",
      [](const Context& context, const Tensor& x, const Tensor& weight, const Tensor* bias,
         const Tensor& output, const Options& options) {
        context.call(foveal_conv, x.get(), weight.get(), or_null(bias), output.get(), &options);
      },
      nb::arg(), nb::arg(), nb::arg(), nb::arg().none(), nb::arg(), nb::arg());

  nb::class_<ConvPlan>(module, "ConvPlan")
      .def(nb::init<const Context&, const Tensor&, const Tensor*, const Options&>(), nb::arg(),
           nb::arg(), nb::arg().none(), nb::arg())
      .def("query",
           [](const ConvPlan& self, const Tensor& x) {
             return query(foveal_conv_plan_query, self.get(), x.get());
           })
      .def("run",
           [](const ConvPlan& self, const Context& context, const Tensor& x, const Tensor& output) {
             context.call(foveal_conv_plan_run, self.get(), x.get(), output.get());
           });

  using Size = std::vector<int32_t>;
  module.def("im2col_query", [](const Tensor& x, const Size& kernel, const Options& options) {
    return query(foveal_im2col_query, x.get(), kernel.data(), static_cast<int32_t>(kernel.size()),
                 &options);
  });
  module.def("im2col", [](const Context& context, const Tensor& x, const Size& kernel,
                          const Tensor& output, const Options& options) {
    context.call(foveal_im2col, x.get(), kernel.data(), static_cast<int32_t>(kernel.size()),
                 output.get(), &options);
  });
}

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

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  // Contexts are per thread, and a daemon thread's outlives the interpreter.
  nanobind::set_leak_warnings(false);
  binding::bind_basics(module);
  binding::bind_label(module);
  binding::bind_cleanups(module);
  binding::bind_conv(module);
  binding::bind_quantile(module);
  binding::bind_foveation(module);
  binding::bind_spot(module);
}
