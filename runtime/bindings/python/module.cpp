// foveal._core: the operations of the header, with their defaults, types and outputs.
#include <nanobind/stl/array.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/vector.h>

#include <algorithm>
#include <list>

#include "call.h"
#include "interface.h"  // CMakeLists.txt writes it, from the header and the tables.
#include "runtime/core/context_options.h"
#include "runtime/core/types.h"

namespace binding {
namespace {

template <typename Struct, typename = void>
constexpr bool kHasTable = false;
template <typename Struct>
constexpr bool kHasTable<Struct, std::void_t<decltype(foveal::Fields<Struct>::kAll)>> = true;

template <typename Struct>
Table table_of;

// The choice "none" is Python's None.
nb::handle choice(const char* name) {
  return std::strcmp(name, "none") == 0 ? Py_None : interned(name);
}

void bind_names(nb::module_& module, const char* name, const std::vector<const char*>& names) {
  module.def(name, [names] { return names; });
}

void bind_types(nb::module_& module, const char* name, foveal::Types types) {
  std::vector<const char*> names;
  for (const foveal::Type type : types) names.push_back(foveal::name_of(type));
  bind_names(module, name, names);
}

// Options become a class that holds their defaults, and outputs a function that lists them.
template <typename Struct>
void bind_table(nb::module_& module, const char* name) {
  static constexpr auto kDefaults = foveal::defaults<Struct>();
  const auto* start = reinterpret_cast<const std::byte*>(&kDefaults);
  table_of<Struct>.defaults.assign(start, start + sizeof(Struct));
  nb::dict defaults;
  std::vector<const char*> outputs;
  foveal::for_each_field<Struct>([&](const auto& field) {
    using Value = std::remove_reference_t<decltype(std::declval<Struct&>().*field.member)>;
    Slot slot{interned(field.name), Role::kValue, &Call::read<Value>};
    slot.offset = reinterpret_cast<const std::byte*>(&(kDefaults.*field.member)) - start;
    slot.is_flag = field.is_flag;
    slot.output = field.output;
    nb::object usual = nb::none();
    if constexpr (std::is_arithmetic_v<decltype(field.usual)>) {
      usual = field.is_flag ? nb::cast(field.usual != 0) : nb::cast(field.usual);
      for (int value = 0; value < foveal::count_of(field.choices); ++value) {
        if (value == 0) slot.choices = nb::dict().release();
        slot.choices[choice(field.choices[value])] = value;
        if (usual.equal(nb::int_(value))) usual = nb::borrow(choice(field.choices[value]));
      }
    }
    defaults[slot.name] = usual;
    using Target = std::remove_const_t<std::remove_pointer_t<Value>>;
    if constexpr (kHasTable<Target>) slot.table = &table_of<Target>;
    if (field.output >= 0 && slot.table == nullptr) outputs.push_back(field.name);
    table_of<Struct>.fields.push_back(slot);
  });
  if (!outputs.empty()) return bind_names(module, name, outputs);
  defaults["__module__"] = module.attr("__name__");
  module.attr(name) = nb::handle(&PyType_Type)(name, nb::tuple(), defaults);
}

template <typename Value>
Slot parameter(const char* name) {
  using Target = std::remove_const_t<std::remove_pointer_t<Value>>;
  static_assert(std::is_scalar_v<Value>, "a parameter is a number or a pointer");
  Slot slot{interned(name), Role::kValue, &Call::read<Value>};
  if (std::is_same_v<Target, foveal_tensor>) slot.role = Role::kTensor;
  if (std::is_same_v<Target, foveal_context>) slot.role = Role::kContext;
  if (std::is_same_v<Target, foveal_spec>) slot.role = Role::kSpec;
  if (std::is_pointer_v<Target>) slot.role = Role::kHandleMade;
  if constexpr (kHasTable<Target>) {
    slot.table = &table_of<Target>;
    slot.role = Role::kOptions;
    for (const Slot& field : slot.table->fields) {
      if (field.output >= 0) slot.role = Role::kOutputs;
    }
  }
  return slot;
}

template <typename Value>
Value load(const std::byte* bytes) {
  Value value;
  std::memcpy(static_cast<void*>(&value), bytes, sizeof(Value));  // NOLINT(bugprone-sizeof-*)
  return value;
}

template <auto kFunction, typename... Values, size_t... kIndex>
Function describe(foveal_status (*)(Values...), std::index_sequence<kIndex...> /*places*/,
                  const std::array<const char*, sizeof...(Values)>& names) {
  return {{parameter<Values>(names[kIndex])...}, [](const std::byte* bytes, const Slot* slots) {
            return kFunction(load<Values>(bytes + slots[kIndex].offset)...);
          }};
}

template <auto kFunction, typename... Names>
Function describe(Names... names) {
  return describe<kFunction>(kFunction, std::index_sequence_for<Names...>(), {names...});
}

void bind_operations(nb::module_& module) {
#define FOVEAL_ROW(name, ...) {#name, describe<foveal_##name>(__VA_ARGS__)},
  const std::vector<std::pair<std::string, Function>> functions{FOVEAL_FUNCTIONS(FOVEAL_ROW)};
#undef FOVEAL_ROW
  const auto find = [&](const std::string& name, const Function& otherwise) {
    for (const auto& [other, function] : functions) {
      if (other == name) return function;
    }
    return otherwise;
  };
  Function last_query;  // It serves the functions below it that have none of their own.
  for (const auto& [name, function] : functions) {
    const size_t cut = name.rfind('_');
    const std::string suffix = cut == std::string::npos ? "" : name.substr(cut);
    if (suffix == "_query") last_query = function;
    if (suffix == "_query" || suffix == "_destroy") continue;
    // Never destroyed: a daemon thread's call, or a plan, may outlive the module.
    static auto& operations = *new std::list<Operation>;
    const Operation& operation = operations.emplace_back(
        function, suffix == "_create" ? Function{} : find(name + "_query", last_query),
        find(name.substr(0, cut) + "_destroy", {}));
    module.def(name.c_str(), [&operation](nb::handle framework, const Named& arguments) {
      return Call(operation, framework, arguments);
    });
  }
}

void bind_call(nb::module_& module) {
  const nb::class_<Handle> handle(module, "Handle");
  nb::class_<Call>(module, "Call")
      .def("update", &Call::update)
      .def("query", [](Call& self, nb::handle part) { return to_python(self.query(part)); })
      .def("run", &Call::run, nb::arg("shape") = nb::none())
      .def("run_for", &Call::run_for)
      .def("run_to_fit", &Call::run_to_fit)
      .def("run_into", &Call::run_into)
      .def("create", &Call::create);
}

void bind_tensors(nb::module_& module) {
  nb::class_<Tensor>(module, "Tensor")
      .def(nb::init<nb::handle>())
      .def_prop_ro("dtype", [](const Tensor& self) { return name_of(self.get()->dtype); })
      .def_prop_ro("shape", [](const Tensor& self) {
        return shape_of(self.get()->shape, self.get()->ndim);
      });
  nb::class_<DeviceMemory>(module, "DeviceMemory")
      .def("__init__",
           [](DeviceMemory* self, int device, nb::handle shape, const char* type) {
             for (const foveal::TypeRow& row : foveal::kTypeTable) {
               if (std::strcmp(row.name, type) != 0) continue;
               new (self) DeviceMemory(device, spec_of(shape, row.dtype));
               return;
             }
             throw nb::key_error(type);
           })
      .def("write", &DeviceMemory::write)
      .def("capsule", &DeviceMemory::capsule);
}

void bind_context(nb::module_& module) {
  nb::class_<Context>(module, "Context")
      .def(nb::init<int32_t, int32_t, bool>())
      .def_prop_ro("gpu", &Context::gpu)
      .def("set_threads", [](const Context& self,
                             int32_t threads) { self.call(foveal_context_set_threads, threads); })
      .def("set_stream", &Context::set_stream)
      .def("read", &Context::read)
      .def("synchronize", [](const Context& self) { self.call(foveal_synchronize); })
      .def("largest",
           [](const Context& self, const Tensor& counts) { return self.largest(*counts.get()); });
}

void bind_the_rest(nb::module_& module) {
  module.attr("CPU") = int{FOVEAL_CPU};
  module.attr("CUDA") = int{FOVEAL_CUDA};
  module.attr("MAX_LEVELS") = int{FOVEAL_MAX_LEVELS};
  module.attr("MAX_CONV_AXES") = std::extent_v<decltype(foveal_conv_options::stride)>;
  module.attr("MAX_THREADS") = std::get<0>(foveal::Fields<foveal_context_options>::kAll).highest;
  // The columns of measure that there are for such labels.
  module.def("columns", [](bool has_intensity, bool is_volume, bool has_square_pixels) {
    std::vector<const char*> names;
    foveal::for_each_field<foveal_measure_outputs>([&](const auto& field) {
      const bool is_column = field.output >= 0 && field.output != FOVEAL_OUTPUT_LARGEST;
      if (is_column &&
          foveal::lack_of(field.output, has_intensity, is_volume, has_square_pixels) == nullptr)
        names.push_back(field.name);
    });
    return names;
  });
  module.def("version", foveal_version);
  module.def("gaze",
             [](int64_t height, int64_t width, double x, double y, double sigma, double radius) {
               std::array<float, 5> gaze{};
               check(foveal_gaze(height, width, x, y, sigma, radius, gaze.data()));
               return gaze;
             });
}

}  // namespace
}  // namespace binding

NB_MODULE(_core, module) {
  // Contexts are per thread, and a daemon thread's outlives the interpreter.
  nanobind::set_leak_warnings(false);
  binding::bind_tensors(module);
  binding::bind_context(module);
  binding::bind_call(module);
#define FOVEAL_ROW(name, constant) binding::bind_types(module, #name, foveal::constant);
  FOVEAL_TYPE_LISTS(FOVEAL_ROW)
#undef FOVEAL_ROW
#define FOVEAL_ROW(name) binding::bind_table<foveal_##name>(module, #name);
  FOVEAL_TABLES(FOVEAL_ROW)
#undef FOVEAL_ROW
  binding::bind_operations(module);
  binding::bind_the_rest(module);
}
