// foveal._core: the C interface, function for function. The Python package does the rest.
#include "module.h"

#include <algorithm>

namespace binding {
namespace {

void bind_tensors(nb::module_& module) {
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
}

void bind_context(nb::module_& module) {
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

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  // Contexts are per thread, and a daemon thread's outlives the interpreter.
  nanobind::set_leak_warnings(false);
  module.def("version", foveal_version);
  binding::bind_tensors(module);
  binding::bind_context(module);
  binding::bind_label(module);
  binding::bind_cleanups(module);
  binding::bind_conv(module);
  binding::bind_quantile(module);
  binding::bind_foveation(module);
  binding::bind_spot(module);
}
