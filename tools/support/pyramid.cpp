#include "tools/support/pyramid.h"

namespace support {

Pyramid::Pyramid(const Device& device, const Tensor& images, int32_t count,
                 const foveal_pyramid_options& options)
    : context_(device.context()), images_(images), options_(options) {
  for (int32_t level = 0; level < count; ++level) {
    foveal_spec spec;
    check(foveal_pyramid_query(images.get(), &options, level, &spec));
    const bool is_input = level == 0 && options.kind == FOVEAL_GAUSSIAN;
    planes_.push_back(is_input ? images : Tensor(device, spec));
    levels_.push_back(*planes_.back().get());
  }
}

void Pyramid::build() const {
  check(foveal_pyramid(context_, images_.get(), levels(), count(), &options_));
}

}  // namespace support
