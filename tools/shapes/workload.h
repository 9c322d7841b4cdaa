// A shape of a tuning table, as calls of the C interface on random data. docs/tuning.md lists the
// words. foveal_runner times the calls, and foveal_describe notes the kernels that they run.
#pragma once

#include <foveal/foveal.hpp>
#include <functional>
#include <string>
#include <vector>

namespace shapes {

// Writes the elements of an input, in host memory. An output has none.
using Fill = std::function<void(void* elements, size_t bytes)>;
// Gives a tensor on the context's device, which lives as long as a copy of the handle.
using MakeTensor =
    std::function<foveal::Tensor(const std::string& name, const foveal_spec&, const Fill&)>;

struct Workload {
  std::function<void()> call;
  foveal::Tensor output;  // float32
  size_t bytes;           // Of all its tensors.
  // What no schedule avoids, where that can set the floor.
  double least_bytes, least_flops;
};

// `shape` is an operation's name and then its words. What a call needs only once, like packed
// weights, is made here. Every workload of one shape holds the same values.
Workload make_workload(foveal::Context& context, const std::vector<std::string>& shape,
                       const MakeTensor& make);

}  // namespace shapes
