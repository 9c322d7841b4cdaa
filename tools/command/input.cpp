#include "tools/command/input.h"

#include <numeric>

#include "tools/command/text.h"

namespace command {
namespace {

constexpr int64_t kMostGuessedChannels = 4;  // As in the Python package.

bool may_be_depth(char name) { return name == 'Z' || name == io::kPages || name == io::kUnnamed; }

std::vector<size_t> without(std::vector<size_t> axes, const std::vector<size_t>& excluded) {
  for (const size_t axis : excluded)
    axes.erase(std::remove(axes.begin(), axes.end(), axis), axes.end());
  return axes;
}

// The order that undoes `order`, whose entries may skip numbers.
std::vector<size_t> inverse_of(const std::vector<size_t>& order) {
  std::vector<size_t> inverse(order.size());
  std::iota(inverse.begin(), inverse.end(), 0);
  std::sort(inverse.begin(), inverse.end(),
            [&](size_t a, size_t b) { return order[a] < order[b]; });
  return inverse;
}

}  // namespace

void Arranged::merge_batch() {
  values.shape.erase(values.shape.begin(), values.shape.begin() + batch.size());
  values.shape.insert(values.shape.begin(), io::element_count(batch));
}

void split_batch(Raster& result, const std::vector<int64_t>& batch) {
  result.shape.erase(result.shape.begin());
  result.shape.insert(result.shape.begin(), batch.begin(), batch.end());
}

void check_axis_names(const std::string& names) {
  if (names.find_first_not_of("TZCYXIQ") == std::string::npos && io::names_a_plane(names)) return;
  throw std::invalid_argument("\"" + names +
                              "\" must have one Y and one X, and otherwise only T, Z, C, I and Q");
}

Input::Input(io::Image file, const std::string& names, std::optional<int64_t> channel)
    : file_(std::move(file)), shape_(file_.values.shape), given_names_(names), channel_(channel) {
  if (!names.empty() && names.size() != shape_.size()) {
    throw std::runtime_error("its shape is " + io::shape_text(shape_) + ", but --axes names " +
                             std::to_string(names.size()) + " axes");
  }
  if (!names.empty()) file_.axes = names;
  for (size_t axis = 0; axis < shape_.size(); ++axis)
    axes_.push_back({file_.axes[axis], shape_[axis], "batch"});
}

bool Input::is_unnamed() const {
  return file_.axes == io::plane_axes(shape_.size()) ||
         file_.axes.find_first_not_of(io::kUnnamed) == std::string::npos;
}

bool Input::may_be_volume() const {
  const std::vector<size_t> others = all_but(channel_axes(2, FOVEAL_GREY));
  if (others.size() < 3) return false;
  const std::vector<size_t> leading = without(others, space_among(others, 2));
  return std::any_of(leading.begin(), leading.end(), [&](size_t axis) {
    return may_be_depth(file_.axes[axis]) && shape_[axis] > 1;
  });
}

bool Input::may_be_frames_or_channels() const {
  return is_unnamed() && !channel_ && shape_.size() == 3 && (shape_[0] == 2 || shape_[0] == 4);
}

std::optional<size_t> Input::unnamed_channel_axis(size_t spatial_axes, int32_t layout) const {
  const size_t rank = shape_.size();
  if (rank <= spatial_axes || (layout == FOVEAL_GREY && !channel_)) return std::nullopt;
  const size_t first = rank - spatial_axes - 1;
  const size_t last = rank - 1;
  if (layout == FOVEAL_CHANNELS_FIRST || layout == FOVEAL_CHANNELS_LAST)
    return layout == FOVEAL_CHANNELS_LAST ? last : first;
  const auto is_few = [&](size_t axis) { return shape_[axis] <= kMostGuessedChannels; };
  // Microscopes also put a volume's channels after its depth.
  const bool may_follow_depth = spatial_axes == 3 && is_few(first + 1);
  if (is_few(first) != is_few(last) && !may_follow_depth) return is_few(first) ? first : last;
  if (spatial_axes == 2 && rank > 3) return first;
  if (spatial_axes == 2 && has_planes())
    return channel_ || is_few(first) ? std::optional(first) : std::nullopt;
  throw std::runtime_error("its shape " + io::shape_text(shape_) +
                           " does not show the channel axis; pass " +
                           (layout == kLayoutByShape ? "--layout or " : "") + "--axes");
}

std::vector<size_t> Input::channel_axes(size_t spatial_axes, int32_t layout) const {
  std::vector<size_t> found;
  if (is_unnamed()) {
    if (const auto axis = unnamed_channel_axis(spatial_axes, layout)) found.push_back(*axis);
  }
  for (size_t axis = 0; axis < shape_.size(); ++axis) {
    if (file_.axes[axis] == 'C') found.push_back(axis);
  }
  return found;
}

std::vector<size_t> Input::space_among(const std::vector<size_t>& others,
                                       size_t spatial_axes) const {
  if (is_unnamed() && others.size() >= spatial_axes)
    return {others.end() - spatial_axes, others.end()};
  const std::string& names = file_.axes;
  if (!io::names_a_plane(names)) {
    throw std::runtime_error("its shape is " + io::shape_text(shape_) + ", but " +
                             (spatial_axes == 3   ? "a volume has "
                              : spatial_axes == 2 ? "an image has "
                                                  : "a row has ") +
                             counted(spatial_axes, "axis", "axes"));
  }
  size_t depth = names.rfind('Z');
  if (depth == std::string::npos) depth = names.find_last_of({io::kPages, io::kUnnamed});
  if (spatial_axes == 3 && depth == std::string::npos) {
    throw std::runtime_error("its axes are " + names + ", of " + io::shape_text(shape_) +
                             ", but a volume needs Z; if the file names them wrongly, pass --axes");
  }
  const std::vector<size_t> volume{depth, names.find('Y'), names.find('X')};
  return {volume.end() - spatial_axes, volume.end()};
}

std::vector<size_t> Input::all_but(const std::vector<size_t>& excluded) const {
  std::vector<size_t> all(shape_.size());
  std::iota(all.begin(), all.end(), 0);
  return without(all, excluded);
}

std::vector<int64_t> Input::sizes_of(const std::vector<size_t>& chosen) const {
  std::vector<int64_t> sizes(chosen.size());
  std::transform(chosen.begin(), chosen.end(), sizes.begin(),
                 [&](size_t axis) { return shape_[axis]; });
  return sizes;
}

// The element at which --channel starts. Several axes of channels count as one.
int64_t Input::pick(const std::vector<size_t>& channels) {
  int64_t rest = channel_.value_or(0);
  const int64_t count = io::element_count(sizes_of(channels));
  if (channel_ && rest >= count) {
    throw std::runtime_error("it has " + counted(count, "channel", "channels") +
                             ", from 0, so no channel " + std::to_string(rest));
  }
  int64_t first = 0;
  for (size_t i = channels.size(); channel_ && i-- > 0; rest /= shape_[channels[i]]) {
    first += rest % shape_[channels[i]] * file_.values.strides()[channels[i]];
    axes_[channels[i]].use = "picked";
  }
  return first;
}

Arranged Input::arrange(size_t spatial_axes, int32_t layout) {
  channels_ = channel_axes(spatial_axes, layout);
  const std::vector<size_t> others = all_but(channels_);
  const std::vector<size_t> space = space_among(others, spatial_axes);
  order_ = without(others, space);
  for (size_t i = 0; i < spatial_axes; ++i) axes_[space[i]].use = "zyx"[3 - spatial_axes + i];
  for (const size_t axis : channels_) axes_[axis].use = "channels";
  const int64_t first = pick(channels_);
  if (channel_) channels_.clear();

  const bool has_channels = !channels_.empty();
  Arranged arranged{
      {}, sizes_of(order_), has_channels, has_channels && channels_.back() > space.back()};
  const size_t place = order_.size() + (arranged.is_channels_last ? spatial_axes : 0);
  order_.insert(order_.end(), space.begin(), space.end());
  std::vector<int64_t> shape = sizes_of(order_);
  order_.insert(order_.begin() + place, channels_.begin(), channels_.end());
  if (has_channels) shape.insert(shape.begin() + place, io::element_count(sizes_of(channels_)));
  arranged.values = io::transposed(std::move(file_.values), order_, first);
  arranged.values.shape = std::move(shape);
  return arranged;
}

Raster Input::take_to_reduce(const std::vector<int32_t>& reduced) {
  const std::vector<size_t> picked =
      channel_ ? channel_axes(2, FOVEAL_GREY) : std::vector<size_t>();
  const int64_t first = pick(picked);
  order_ = all_but(picked);
  const auto rank = static_cast<int32_t>(order_.size());
  for (int32_t i = 0; i < rank; ++i) {
    const auto is_this = [&](int32_t axis) { return axis == i || axis == i - rank; };
    axes_[order_[i]].use = reduced.empty() || std::any_of(reduced.begin(), reduced.end(), is_this)
                               ? "reduced"
                               : "kept";
  }
  return io::transposed(std::move(file_.values), order_, first);
}

Raster Input::in_file_order(Raster result) const {
  if (channels_.size() > 1) {
    const auto place = std::find(order_.begin(), order_.end(), channels_[0]) - order_.begin();
    const std::vector<int64_t> sizes = sizes_of(channels_);
    if (result.shape[place] != io::element_count(sizes)) return result;
    result.shape.insert(result.shape.erase(result.shape.begin() + place), sizes.begin(),
                        sizes.end());
  }
  if (result.shape.size() != order_.size()) return result;  // It gained channels.
  return io::transposed(std::move(result), inverse_of(order_));
}

io::Image Input::as_label_image(Raster labels) const {
  std::vector<size_t> order = without(order_, channels_);
  labels.shape = sizes_of(order);
  io::Image image{io::transposed(std::move(labels), inverse_of(order)), "", "", file_.calibration};
  std::sort(order.begin(), order.end());
  for (const size_t axis : order) image.axes += file_.axes[axis];
  if (is_unnamed()) image.axes = io::plane_axes(order.size());
  return image;
}

}  // namespace command
