#include "runtime/ops/common/images.h"

#include <algorithm>

#include "runtime/ops/common/batch.h"
#include "runtime/ops/repack/repack.h"

namespace foveal {

void require_level_array(const foveal_tensor* levels, int32_t level_count) {
  require_range("the number of levels", level_count, 1, int{FOVEAL_MAX_LEVELS});
  require(levels != nullptr, "levels is null");
}

const char* level_name(int level) {
  static constexpr std::array<const char*, FOVEAL_MAX_LEVELS> kNames{
      "levels[0]", "levels[1]", "levels[2]", "levels[3]",
      "levels[4]", "levels[5]", "levels[6]", "levels[7]"};
  return kNames.at(level);
}

void require_sides(const char* name, const Dims& sides) {
  constexpr int64_t kLongestSide = int64_t{1} << 30;
  for (const int64_t side : sides) {
    require(side <= kLongestSide, name, " has a side of ", side, ", but one may be at most ",
            kLongestSide);
  }
}

BatchAxes::BatchAxes(const Dims& shape, int64_t ndim, const char* name) {
  require(ndim == 2 || ndim == 3, "ndim is ", ndim, ", but must be 2 or 3");
  require(shape.size() >= ndim, name, " has shape ", shape, ", but must have at least ", ndim,
          " axes");
  batch = shape.part(0, shape.size() - static_cast<int>(ndim));
  size = shape.part(batch.size(), shape.size());
  require_indexable(name, ndim == 3 ? "volume" : "image", size);
  require_sides(name, size);
}

void BatchAxes::for_volumes(Call& call, const View& image, const View& result,
                            const Body& body) const {
  for_groups(call, image, result, [&](const View& group, const View& part) {
    body(arranged(call, group, read_type(image.type), {1, 2, 3, 4}).view, part);
  });
}

void BatchAxes::for_dense_volumes(Call& call, const View& image, const View& result,
                                  const Body& body) const {
  for_groups(call, image, result, [&](const View& group, const View& part) {
    body(made_dense(call, group).view, part);
  });
}

void BatchAxes::for_groups(Call& call, const View& image, const View& result,
                           const Body& body) const {
  if (image.size() == 0) return;
  const int rank = image.rank();
  const Held all = arranged(call, image, image.type, {batch.size(), rank - 2, rank - 1, rank});
  const View parts = result.reshaped({batch.product(), result.size() / batch.product()});
  const int64_t cost = std::max(span_per_entry(all.view), 16 * size.product());
  for_each_group(batch.product(), cost, [&](int64_t first, int64_t count) {
    body(all.view.slice(0, first, count), parts.slice(0, first, count));
  });
}

Type read_type(Type type) {
  return type == Type::kUint8 || type == Type::kUint16 ? type : real_type(type);
}

ImageAxes::ImageAxes(const char* name, const Dims& shape, int32_t layout)
    : shape_(shape),
      channels_last_(layout == FOVEAL_CHANNELS_LAST && shape.size() > 2),
      is_grey_(layout == FOVEAL_GREY),
      height_axis_(std::max(shape.size() - (channels_last_ ? 3 : 2), 0)) {
  require(!is_grey_ || shape.size() == 2 || shape.size() == 3, name, " has shape ", shape,
          ", but grey images must have 2 axes (height and width) or 3 (also a batch)");
  require(shape.size() >= 2 && shape.size() <= 4, name, " has shape ", shape,
          ", but must have 2 axes (height and width), 3 (also channels) or 4 (also a batch)");
  require(channels() > 0, name, " has shape ", shape, ", but must have at least one channel");
  require_indexable(name, "image", one_image(height(), width()));
  require_sides(name, {height(), width()});
}

ImageAxes ImageAxes::of_volumes(const char* name, const Dims& shape) {
  require(shape.size() == 3 || shape.size() == 4, name, " has shape ", shape,
          ", but its connectivity needs 3 axes (depth, height and width) or 4 (also a batch)");
  require_indexable(name, "volume", shape.part(shape.size() - 3, shape.size()));
  Dims some = shape;  // A volume may have no planes.
  some[shape.size() - 3] = 1;
  ImageAxes axes(name, some, FOVEAL_CHANNELS_FIRST);
  axes.shape_ = shape;
  return axes;
}

Dims ImageAxes::one_image(int64_t height, int64_t width) const {
  if (!has_channels()) return {height, width};
  return channels_last_ ? Dims{height, width, channels()} : Dims{channels(), height, width};
}

Dims ImageAxes::level_shape(int level) const {
  const auto halved = [&](int64_t side) {
    return std::max(side >> level, std::min<int64_t>(side, 1));
  };
  return batch() + one_image(halved(height()), halved(width()));
}

View ImageAxes::channels_first(const View& view) const {
  const int rank = view.rank();
  if (!has_channels()) return view.with_axis(rank - 2);
  if (!channels_last_) return view;
  Dims order;
  for (int axis = 0; axis < rank - 3; ++axis) order.push_back(axis);
  return view.permuted(order + Dims{rank - 1, rank - 3, rank - 2});
}

View ImageAxes::canonical(const View& view) const {
  return channels_first(has_batch() ? view : view.with_axis(0));
}

Held ImageAxes::prepare(Call& call, const View& view) const {
  const bool usable = canonical(view).slice(0, 0, 1).span() <= kMostElements;
  Held held = usable ? Held{view, {}} : dense_copy(call, view, view.type);
  held.view = canonical(held.view);
  return held;
}

}  // namespace foveal
