// The planes of an image pyramid on a device.
#pragma once

#include <vector>

#include "tools/support/device.h"

namespace support {

// Copies share their planes.
class Pyramid {
 public:
  // Only allocates. Level 0 of a Gaussian pyramid is `images` itself.
  Pyramid(const Device& device, const Tensor& images, int32_t count,
          const foveal_pyramid_options& options);

  void build() const;

  const std::vector<Tensor>& planes() const { return planes_; }
  // As the library takes them.
  const foveal_tensor* levels() const { return levels_.data(); }
  int32_t count() const { return static_cast<int32_t>(levels_.size()); }

 private:
  foveal_context* context_;
  Tensor images_;
  foveal_pyramid_options options_;
  std::vector<Tensor> planes_;
  std::vector<foveal_tensor> levels_;
};

}  // namespace support
