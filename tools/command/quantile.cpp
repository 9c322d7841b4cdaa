#include "tools/command/quantile.h"

#include <array>
#include <charconv>
#include <iostream>
#include <numeric>

#include "tools/command/io/files.h"
#include "tools/command/output_files.h"

namespace command {
namespace {

using support::Raster;
using support::Tensor;

// The fewest digits that read back as the same number.
template <typename Real>
std::string shortest(Real value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

Raster quantiles_of(const Device& device, const QuantileRequest& request, const Raster& values) {
  std::vector<int32_t> axes = request.axes;
  if (axes.empty()) {
    axes.resize(values.shape.size() + 1);  // Never empty, which would give a null pointer.
    std::iota(axes.begin(), axes.end(), 0);
    axes.pop_back();
  }
  foveal_quantile_options options = request.options;
  options.axes = axes.data();
  options.axis_count = static_cast<int32_t>(axes.size());
  const Tensor x(device, values);
  foveal_spec spec;
  check(foveal_quantile_query(x.get(), request.q.size(), &options, &spec));
  const Tensor result(device, spec);
  check(foveal_quantile(device.context(), x.get(), request.q.data(), request.q.size(), result.get(),
                        &options));
  return result.download();
}

}  // namespace

bool run_quantile(const Device& device, const QuantileRequest& request) {
  // Before any file is read, so that a bad q is reported once.
  quantiles_of(device, {{}, request.q, {}, request.options}, Raster(support::kFloat32, {1}));
  Files files = request.files;
  files.has_outputs = !request.axes.empty();
  return for_each_file(device, files, [&](const std::string& path) {
    Raster values = io::read_raster(path);
    if (!values.has_type({FOVEAL_INT, 16, 1})) values = as_image(std::move(values));
    Raster result = quantiles_of(device, request, values);
    if (files.has_outputs) {
      if (request.q.size() == 1) result.shape.erase(result.shape.begin());
      publish_array(path, output_stem(files, path) + ".quantile.npy", result);
      return;
    }
    std::cout << path << ':';
    for (size_t i = 0; i < request.q.size(); ++i) {
      std::cout << " q" << shortest(request.q[i]) << '=' << shortest(result.as<float>()[i]);
    }
    std::cout << '\n';
  });
}

}  // namespace command
