// The one path from Python's arguments to any operation of the C interface.
#pragma once

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "context.h"

namespace binding {

class Call;
struct Table;

using Named = nb::typed<nb::dict, nb::str, nb::any>;

enum class Role { kValue, kTensor, kContext, kSpec, kOptions, kOutputs, kHandleMade };

// A function's parameter or a struct's field. Its Python objects are never freed.
struct Slot {
  nb::handle name;
  Role role = Role::kValue;
  void (Call::*read)(const Slot&, nb::handle) = nullptr;
  const Table* table = nullptr;  // Of the struct that it points to.
  size_t offset = 0;             // In its struct, or in a call's bytes.
  bool is_flag = false;
  nb::handle choices = {};  // A dict of the values by their names.
  int32_t output = -1;      // Its FOVEAL_OUTPUT_* constant.
};

struct Table {
  std::vector<std::byte> defaults;
  std::vector<Slot> fields;
};

struct Function {
  std::vector<Slot> parameters;
  foveal_status (*invoke)(const std::byte* bytes, const Slot* parameters) = nullptr;
};

// A function and its query, laid out in one block of bytes. Parameters of one name share a place.
struct Operation {
  Operation(const Function& function, const Function& query, const Function& destroy)
      : function(function), query(query), destroy(destroy) {
    std::vector<Slot>& own = this->function.parameters;
    for (Slot& parameter : own) {
      place(parameter);
      const Role role = parameter.role;
      const bool may_be_result = role == Role::kTensor && result.role != Role::kOutputs;
      if (may_be_result || role == Role::kOutputs || role == Role::kHandleMade) result = parameter;
    }
    for (const Slot& parameter : own) {
      const bool is_input = parameter.role == Role::kValue || parameter.role == Role::kTensor;
      if (is_input && parameter.offset != result.offset) inputs.push_back(parameter);
    }
    for (Slot& parameter : this->query.parameters) {
      const auto shared = std::find_if(own.begin(), own.end(), [&](const Slot& other) {
        return other.name.is(parameter.name) && other.read == parameter.read;
      });
      if (shared != own.end()) {
        parameter.offset = shared->offset;
        continue;
      }
      place(parameter);
      if (parameter.role == Role::kValue) part = parameter;
    }
    if (outputs.empty()) return;
    part.choices = nb::dict().release();
    for (const Slot& output : outputs) part.choices[output.name] = output.output;
  }

  Function function, query, destroy;
  std::vector<std::byte> defaults;
  std::vector<std::pair<size_t, size_t>> structs;  // The offsets of a pointer and its struct.
  std::vector<Slot> inputs, outputs;               // With the fields of the structs.
  Slot result;  // The struct of outputs, the handle that is made, or else the last tensor.
  Slot part;    // The number that only the query takes: which output, or which level.
  size_t context = 0, spec = 0;

 private:
  void place(Slot& parameter) {
    constexpr size_t kWord = 8;  // Holds any parameter, and aligns any struct.
    parameter.offset = (defaults.size() + kWord - 1) / kWord * kWord;
    const size_t end = parameter.offset + kWord;
    defaults.resize(end);
    if (parameter.role == Role::kContext) context = parameter.offset;
    if (parameter.role == Role::kSpec) spec = parameter.offset;
    if (parameter.table == nullptr) return;
    const Table& table = *parameter.table;
    structs.emplace_back(parameter.offset, end);
    defaults.insert(defaults.end(), table.defaults.begin(), table.defaults.end());
    for (Slot field : table.fields) {
      field.offset += end;
      if (parameter.role == Role::kOptions) inputs.push_back(field);
      if (field.table != nullptr) {
        place_nested(field);
      } else if (field.output >= 0) {
        outputs.push_back(field);
      }
    }
  }

  // A struct of outputs within another. Its names are "FIELD.NAME", and its constants are added to
  // the field's.
  void place_nested(const Slot& pointer) {
    const size_t start = defaults.size();
    structs.emplace_back(pointer.offset, start);
    defaults.insert(defaults.end(), pointer.table->defaults.begin(), pointer.table->defaults.end());
    for (Slot field : pointer.table->fields) {
      if (field.output < 0) continue;
      field.name = nb::str("{}.{}").format(pointer.name, field.name).release();
      field.offset += start;
      field.output += pointer.output;
      outputs.push_back(field);
    }
  }
};

// What a _create function made.
struct Handle {
  std::shared_ptr<void> pointer;
};

class Call {
 public:
  Call(const Operation& operation, nb::handle framework, const Named& arguments)
      : operation_(operation), framework_(nb::borrow(framework)), bytes_(operation.defaults) {
    kept_.reserve(operation.inputs.size() + operation.outputs.size() + 1);
    for (const auto& [pointer, target] : operation.structs) put(pointer, &bytes_[target]);
    update(arguments);
  }

  Call(Call&&) = default;

  // Takes each parameter and option by its name from `arguments`, which may hold more.
  void update(const Named& arguments) {
    for (const Slot& slot : operation_.inputs) {
      PyObject* value = PyDict_GetItemWithError(arguments.ptr(), slot.name.ptr());
      if (value != nullptr) (this->*slot.read)(slot, value);
    }
  }

  foveal_spec query(nb::handle part) {
    if (operation_.query.invoke == nullptr) throw nb::type_error("the function has no query");
    if (operation_.part.read != nullptr) (this->*operation_.part.read)(operation_.part, part);
    foveal_spec spec;
    put(operation_.spec, &spec);
    check(operation_.query.invoke(bytes_.data(), operation_.query.parameters.data()));
    return spec;
  }

  // The new output. Being dense, it can be allocated in any `shape` of the same size.
  nb::object run(nb::handle shape) {
    foveal_spec spec = query(nb::none());
    auto [array, tensor] = allocate(shape.is_none() ? spec : spec_of(shape, spec.dtype));
    foveal_tensor output = *tensor;
    if (!shape.is_none() && bytes_of(output.dtype, output.shape, output.ndim) ==
                                bytes_of(spec.dtype, spec.shape, spec.ndim)) {
      output.ndim = spec.ndim;
      output.shape = spec.shape;
      output.strides = nullptr;
    }
    put(operation_.result.offset, &output);
    invoke();
    return array;
  }

  // Those of a struct of outputs that are named.
  Named run_for(nb::handle names) {
    nb::dict arrays = allocate_all(names);
    invoke();
    return arrays;
  }

  // The same, with `columns` of a table that fits the largest count. It waits for the GPU.
  Named run_to_fit(nb::handle others, nb::handle columns);

  void run_into(nb::handle tensors) {
    (this->*operation_.result.read)(operation_.result, tensors);
    invoke();
  }

  Handle create() {
    void* made = nullptr;
    put(operation_.result.offset, &made);
    invoke();
    return {{made, [&destroy = operation_.destroy](void* pointer) {
               const WithoutGil released;
               destroy.invoke(reinterpret_cast<std::byte*>(&pointer), destroy.parameters.data());
             }}};
  }

  template <typename Value>
  void read(const Slot& slot, nb::handle value) {
    using Entry = std::remove_pointer_t<std::remove_extent_t<Value>>;
    using Element = std::remove_const_t<Entry>;
    if constexpr (std::is_same_v<Value, const foveal_tensor*>) {
      put(slot.offset, tensors(slot, value));
    } else if constexpr (std::is_arithmetic_v<Value>) {
      put(slot.offset, number<Value>(slot, value));
    } else if constexpr (std::is_arithmetic_v<std::remove_extent_t<Value>>) {
      const bool each = nb::isinstance<nb::list>(value) || nb::isinstance<nb::tuple>(value);
      const size_t count = each ? nb::len(value) : std::extent_v<Value>;
      if (count > std::extent_v<Value>) refuse(PyExc_ValueError, slot, value, "which is too long");
      for (size_t i = 0; i < count; ++i) {
        const nb::object entry = each ? nb::object(value[i]) : nb::borrow(value);
        put(slot.offset + i * sizeof(Element), number<Element>(slot, entry));
      }
    } else if constexpr (std::is_const_v<Entry> && std::is_arithmetic_v<Element>) {
      std::vector<Element> entries;
      for (const nb::handle entry : value) entries.push_back(number<Element>(slot, entry));
      put(slot.offset, keep(entries.data(), entries.size() * sizeof(Element)));
    } else if constexpr (std::is_const_v<Entry> && std::is_class_v<Element>) {
      put(slot.offset, nb::cast<const Handle&>(value).pointer.get());
      kept_.push_back(nb::borrow(value));
    } else {
      refuse(PyExc_TypeError, slot, value, "but cannot be given from Python");
    }
  }

 private:
  template <typename Number>
  static Number number(const Slot& slot, nb::handle value) {
    if (slot.is_flag || slot.choices.is_valid()) return static_cast<Number>(constant(slot, value));
    Number result{};
    if (nb::try_cast(value, result)) return result;
    if (!std::is_integral_v<Number>) refuse(PyExc_TypeError, slot, value, "but must be a number");
    if (!is_integer(value)) refuse(PyExc_TypeError, slot, value, "but must be an integer");
    refuse(PyExc_ValueError, slot, value, "which is out of range");
  }

  template <typename Value>
  void put(size_t offset, Value value) {
    std::memcpy(&bytes_[offset], static_cast<void*>(&value), sizeof(Value));  // NOLINT(*-sizeof-*)
  }

  Context& context() {
    static const nb::handle kContext = interned("context");
    if (!context_.is_valid()) context_ = attribute(framework_, kContext);
    return nb::cast<Context&>(context_);
  }

  void invoke() {
    Context& place = context();
    put(operation_.context, place.get());
    place.run({operation_.function.invoke, bytes_.data(), operation_.function.parameters.data(),
               framework_, kept_});
  }

  size_t offset_of(nb::handle output) const {
    const int32_t wanted = constant(operation_.part, output);
    return std::find_if(operation_.outputs.begin(), operation_.outputs.end(),
                        [&](const Slot& slot) { return slot.output == wanted; })
        ->offset;
  }

  void set_output(nb::handle name, const foveal_tensor* tensor) { put(offset_of(name), tensor); }

  const foveal_tensor& output_named(nb::handle name) const {
    const foveal_tensor* tensor = nullptr;
    std::memcpy(static_cast<void*>(&tensor), &bytes_[offset_of(name)], sizeof(void*));
    return *tensor;
  }

  // They become the only outputs.
  nb::dict allocate_all(nb::handle names) {
    for (const Slot& output : operation_.outputs) put(output.offset, static_cast<void*>(nullptr));
    nb::dict arrays;
    for (const nb::handle name : names) {
      const auto [array, tensor] = allocate(query(name));
      arrays[name] = array;
      set_output(name, tensor);
    }
    return arrays;
  }

  std::pair<nb::object, const foveal_tensor*> allocate(const foveal_spec& spec) {
    static const nb::handle kEmpty = interned("empty"), kOutput = interned("output");
    const auto [shape, type] = to_python(spec);
    const nb::object array = call_method(framework_, kEmpty, shape, type);
    nb::object view = call_method(framework_, kOutput, array);
    if (PyLong_Check(view.ptr()))
      view = nb::cast(Tensor(array, nb::cast<uintptr_t>(view), context().device(), spec));
    return {array, keep(std::move(view))};
  }

  // None, a Tensor, a list of Tensors for a C array, or anything else as float32.
  const void* tensors(const Slot& slot, nb::handle value) {
    static const nb::handle kView = interned("view");
    if (value.is_none()) return nullptr;
    if (nb::isinstance<Tensor>(value)) return keep(nb::borrow(value));
    if (!nb::isinstance<nb::list>(value) || nb::len(value) == 0 ||
        !nb::isinstance<Tensor>(value[0])) {
      return keep(call_method(framework_, kView, slot.name, value));
    }
    std::vector<foveal_tensor> array;
    for (const nb::handle entry : value) array.push_back(*keep(nb::borrow(entry)));
    return keep(array.data(), array.size() * sizeof(foveal_tensor));
  }

  const foveal_tensor* keep(nb::object tensor) {
    return nb::cast<const Tensor&>(kept_.emplace_back(std::move(tensor))).get();
  }

  // Not null even when empty, since null asks for an option's default.
  const void* keep(const void* data, size_t size) {
    return PyBytes_AsString(kept_.emplace_back(nb::bytes(data, size)).ptr());
  }

  static int32_t constant(const Slot& slot, nb::handle value) {
    if (slot.is_flag) {
      const int truth = or_wait_for_exit([&] { return PyObject_IsTrue(value.ptr()); });
      if (truth < 0) throw nb::python_error();
      return truth;
    }
    const nb::handle found = PyDict_GetItem(slot.choices.ptr(), value.ptr());
    if (found.is_valid()) return nb::cast<int32_t>(found);
    std::string names;
    for (const nb::handle name : slot.choices) {
      names.append(names.empty() ? "but must be one of " : ", ").append(nb::repr(name).c_str());
    }
    refuse(PyExc_ValueError, slot, value, names.c_str());
  }

  // Every array has an __index__, which most refuse.
  static bool is_integer(nb::handle value) {
    const nb::object index =
        nb::steal(or_wait_for_exit([&] { return PyNumber_Index(value.ptr()); }));
    PyErr_Clear();
    return index.is_valid();
  }

  [[noreturn]] static void refuse(PyObject* type, const Slot& slot, nb::handle value,
                                  const char* rule) {
    or_wait_for_exit(
        [&] { PyErr_Format(type, "%U is %R, %s", slot.name.ptr(), value.ptr(), rule); });
    throw nb::python_error();
  }

  const Operation& operation_;
  nb::object framework_, context_;
  std::vector<std::byte> bytes_;
  std::vector<nb::object> kept_;  // What the pointers among the bytes lead to.
};

}  // namespace binding
