// conv, its plans and im2col.
#include <algorithm>

#include "module.h"

namespace binding {
namespace {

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

}  // namespace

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

}  // namespace binding
