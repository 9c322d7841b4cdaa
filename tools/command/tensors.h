// Rasters to and from a device.
#pragma once

#include <foveal/foveal.hpp>

#include "tools/command/io/raster.h"

namespace command {

using foveal::Context;
using foveal::Tensor;
using io::Raster;

inline Tensor upload(Context& context, const Raster& raster) {
  Tensor tensor = context.allocate(raster.dtype, raster.shape);
  foveal::check(foveal_copy_to_device(context.get(), tensor.get()->data, raster.bytes.data(),
                                      raster.bytes.size()));
  return tensor;
}

// Likewise, but a CPU reads the raster itself, which must outlive the tensor.
inline Tensor lend(Context& context, const Raster& raster) {
  if (context.device().type != FOVEAL_CPU) return upload(context, raster);
  std::vector<int64_t> shape = raster.shape;
  return Tensor({const_cast<unsigned char*>(raster.bytes.data()), context.device(),
                 static_cast<int32_t>(shape.size()), raster.dtype, shape.data(), nullptr, 0});
}
Tensor lend(Context& context, Raster&& raster) = delete;

// An absent tensor gives an empty raster.
inline Raster download(Context& context, const Tensor& tensor) {
  if (!tensor) return {};
  Raster raster(tensor.get()->dtype, tensor.shape());
  foveal::check(foveal_copy_to_host(context.get(), raster.bytes.data(), tensor.get()->data,
                                    raster.bytes.size()));
  return raster;
}

// The shape that a _query function gives. Throws, before any work, if the library refuses the
// arguments or no Raster could hold the result.
template <typename Query, typename... Arguments>
foveal::Shape check_result(Query query, Arguments... arguments) {
  foveal_spec spec{};
  foveal::check(query(arguments..., &spec));
  foveal::Shape shape(spec.shape, spec.shape + spec.ndim);
  io::byte_count(spec.dtype, shape);
  return shape;
}

}  // namespace command
