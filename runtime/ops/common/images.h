// Images as pyramid, foveate and spot take them: [H, W], one with channels, or a batch of those.
#pragma once

#include <functional>

#include "runtime/core/arguments.h"
#include "runtime/core/call.h"
#include "runtime/ops/common/options.h"

namespace foveal {

void require_level_array(const foveal_tensor* levels, int32_t level_count);
const char* level_name(int level);
// Tiles of a kernel may reach past an axis, and must still be indexed with 32 bits.
void require_sides(const char* name, const Dims& sides);

// A tensor whose last `ndim` axes make one image, checked.
struct BatchAxes {
  Dims batch, size;

  using Body = std::function<void(const View& volumes, const View& part)>;

  BatchAxes(const Dims& shape, int64_t ndim, const char* name = "image");

  // Calls `body` with groups of `image` as (n, z, y, x) of its `read_type`, and with their part of
  // `result`, which is dense and starts with the batch's axes. A group's scratch stays near 2 GB.
  void for_volumes(Call& call, const View& image, const View& result, const Body& body) const;
  // The same, with groups that are dense and keep their type.
  void for_dense_volumes(Call& call, const View& image, const View& result, const Body& body) const;

 private:
  void for_groups(Call& call, const View& image, const View& result, const Body& body) const;
};

// The type in which filters and thresholds read this one. It holds all its values.
Type read_type(Type type);

// Which axes a caller's tensor has, and in what order.
class ImageAxes {
 public:
  // Checks the shape.
  ImageAxes(const char* name, const Dims& shape, int32_t layout);
  // A volume's planes take the place of channels.
  static ImageAxes of_volumes(const char* name, const Dims& shape);

  Dims batch() const { return shape_.part(0, has_batch() ? 1 : 0); }
  int64_t count() const { return batch().product(); }
  int64_t channels() const { return has_channels() ? shape_[channel_axis()] : 1; }
  int64_t height() const { return shape_[height_axis_]; }
  int64_t width() const { return shape_[height_axis_ + 1]; }
  bool has_batch() const { return shape_.size() == (is_grey_ ? 3 : 4); }
  bool has_channels() const { return shape_.size() > 2 && !is_grey_; }
  bool channels_last() const { return channels_last_; }

  // One image's shape at another size.
  Dims one_image(int64_t height, int64_t width) const;
  Dims level_shape(int level) const;

  // The last axes of `view`, which are one image's, as (c, y, x).
  View channels_first(const View& view) const;
  // A tensor with these axes, as (n, c, y, x).
  View canonical(const View& view) const;
  // The same, copied if an image is too wide to index.
  Held prepare(Call& call, const View& view) const;

 private:
  int channel_axis() const { return shape_.size() - (channels_last_ ? 1 : 3); }

  Dims shape_;
  bool channels_last_, is_grey_;
  int height_axis_;
};

// Of a view (n, c, y, x).
inline bool is_planar(const View& images) { return images.strides[3] == 1; }
inline bool is_rgb(const View& images) {
  return images.shape[1] == 3 && images.strides[1] == 1 && images.strides[3] == 3;
}

}  // namespace foveal
