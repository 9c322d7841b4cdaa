#include "tools/command/planes.h"

#include <algorithm>
#include <numeric>

namespace command {

// A mask is often saved with three equal channels, and a fourth that makes it opaque.
Raster one_channel(Arranged arranged, const std::string& option) {
  Raster& image = arranged.values;
  if (image.size() == 0) throw std::runtime_error("it has no pixels");
  if (!arranged.has_channels) return std::move(image);
  const size_t axis = arranged.is_channels_last ? image.shape.size() - 1 : arranged.batch.size();
  const int64_t channels = image.shape[axis];
  const int64_t run = image.strides()[axis] * (image.dtype.bits / 8);
  const auto* const start = image.bytes.begin();
  const bool may_have_alpha = arranged.is_channels_last && channels == 4;
  bool are_equal = true;
  bool are_equal_but_for_alpha = may_have_alpha;
  for (const auto* at = start; at != image.bytes.end(); at += channels * run) {
    are_equal = are_equal && std::equal(at + run, at + channels * run, at);
    are_equal_but_for_alpha = are_equal_but_for_alpha && std::equal(at + run, at + 3 * run, at) &&
                              std::equal(at + 3 * run, at + 4 * run, start + 3 * run);
    if (are_equal || are_equal_but_for_alpha) continue;
    throw std::runtime_error("it has " + std::to_string(channels) +
                             " channels that differ, but this takes one; pick it with " + option +
                             ", or try foveal spot");
  }
  std::vector<size_t> others(image.shape.size());
  std::iota(others.begin(), others.end(), 0);
  others.erase(others.begin() + axis);
  return io::transposed(std::move(image), others);
}

void IntensityFile::add_options(Options& options) {
  options.add_text("--intensity", "FILE", path_,
                   "An image of the same shape, to measure in each object");
  options.add_index("--intensity-channel", channel_, "Its channel, if not --channel");
}

void IntensityFile::read(Inputs& inputs) {
  if (channel_ && !is_given()) throw std::runtime_error("--intensity-channel needs --intensity");
  if (is_given()) file_ = inputs.read_for_option(path_);
}

Raster IntensityFile::values_for(const Input& input, size_t spatial_axes, size_t rank) const {
  const std::vector<int64_t>& shape = file_.values.shape;
  const bool has_channels = shape.size() > rank;
  const auto channel = channel_ || !has_channels ? channel_ : input.channel();
  const std::string names = shape == input.shape() ? input.given_names() : "";
  try {
    Input intensity(file_, names, channel);
    return one_channel(intensity.arrange(spatial_axes, FOVEAL_GREY), "--intensity-channel");
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path_ + ": " + error.what());
  }
}

}  // namespace command
