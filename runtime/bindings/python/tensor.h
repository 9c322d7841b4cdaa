// Python's arrays as foveal tensors, and GPU memory for callers whose framework we do not know.
#pragma once

#include <foveal/foveal.h>
#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <memory>

#include "gil.h"

namespace binding {

// Raises the Python exception that fits a failed status.
void check(foveal_status status);

// Keeps its array alive, without copying it.
class Tensor {
 public:
  // A NumPy array, or a DLPack capsule.
  explicit Tensor(nb::handle source);
  // A dense array.
  Tensor(nb::handle owner, uintptr_t address, foveal_device device, const foveal_spec& spec);

  const foveal_tensor* get() const { return &tensor_; }

 private:
  nb::object owner_;
  std::unique_ptr<foveal_spec> spec_;
  nb::ndarray<nb::ro> array_;
  foveal_tensor tensor_{};
};

class DeviceMemory {
 public:
  DeviceMemory(int device, const foveal_spec& spec);

  // Sets all elements, on the default stream, and waits.
  void write(const nb::bytes& elements) const;

  // A DLPack capsule that shares ownership of the memory.
  nb::object capsule() const;

 private:
  struct Block;
  std::shared_ptr<Block> block_;
};

// An output's shape and the name of its type, as Python's frameworks take them.
using Shape = nb::typed<nb::tuple, int, nb::ellipsis>;
using Spec = std::pair<Shape, nb::str>;
nb::str name_of(foveal_dtype dtype);
Spec to_python(const foveal_spec& spec);
Shape shape_of(const int64_t* shape, int32_t ndim);
foveal_spec spec_of(nb::handle shape, foveal_dtype dtype);

size_t bytes_of(const foveal_dtype& dtype, const int64_t* shape, int32_t ndim);

}  // namespace binding
