#include "runtime/halide/buffer.h"

namespace foveal {

const halide_device_interface_t kGpuInterface{};

Buffer::Buffer(const Call& call, const View& view) {
  if (view.span() > kMostElements || view.size() > kMostElements) {
    fail(FOVEAL_INTERNAL_ERROR, "a kernel cannot index shape ", view.shape, " with strides ",
         view.strides);
  }
  for (int axis = 0; axis < view.rank(); ++axis) {
    // The stride of a single entry is never used, but kernels check it against their form.
    const int64_t stride = view.strides[axis];
    const bool unusable = stride < -kMostElements || stride > kMostElements;
    dimensions_.at(view.rank() - 1 - axis) = {0, static_cast<int32_t>(view.shape[axis]),
                                              unusable ? 0 : static_cast<int32_t>(stride)};
  }
  const foveal_dtype dtype = row_of(view.type == Type::kBool ? Type::kUint8 : view.type).dtype;
  buffer_.type = halide_type_t(static_cast<halide_type_code_t>(dtype.code), dtype.bits);
  buffer_.dimensions = view.rank();
  buffer_.dim = dimensions_.data();
  if (call.on_gpu()) {
    buffer_.device = reinterpret_cast<uint64_t>(view.data);
    buffer_.device_interface = &kGpuInterface;
  } else {
    buffer_.host = view.as<uint8_t>();
  }
}

}  // namespace foveal
