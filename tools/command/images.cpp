#include "tools/command/images.h"

#include <numeric>

#include "runtime/ops/common/options.h"
#include "tools/command/pictures.h"

namespace command {

void add_layout_option(Options& options, int32_t& layout, const char* help) {
  options.add_field(foveal::kImageLayoutField<foveal_spot_options>.helped(help), layout);
}

Images::Images(Arranged arranged)
    : batch_(arranged.batch),
      has_channel_axis_(arranged.has_channels),
      is_channels_last_(arranged.is_channels_last || !arranged.has_channels) {
  if (arranged.values.size() == 0) throw std::runtime_error("it has no pixels");
  arranged.merge_batch();
  pixels_ = std::move(arranged.values);
  if (!has_channel_axis_) pixels_.shape.push_back(1);
}

Raster Images::for_drawing(const Raster& batch, int64_t index) const {
  std::vector<size_t> order(batch.shape.size() - 1);
  std::iota(order.begin(), order.end(), 0);
  if (!is_channels_last_) std::rotate(order.end() - 3, order.end() - 2, order.end());
  return io::transposed(batch.slice(index), order);
}

std::optional<Images> Images::stand_in_for_patches() const {
  if (pixels_.dtype.bits < 32 || pixels_.has_type(io::kFloat32)) return {};
  Images shaded = *this;
  shaded.pixels_ = Raster(io::kFloat32, pixels_.shape);
  bool is_needed = false;
  for (int64_t index = 0; index < count(); ++index) {
    const Raster image = pixels_.slice(index);
    const Shading shade(image);
    is_needed = is_needed || shade.is_finer_than_float32();
    const Raster levels = image.mapped<float>([&](double value) { return shade.level(value); });
    std::copy(levels.bytes.begin(), levels.bytes.end(), shaded.pixels_.row(index));
  }
  return is_needed ? std::optional(std::move(shaded)) : std::nullopt;
}

Raster Images::with_axes_of_file(Raster patches) const {
  if (!has_channel_axis_) patches.shape.pop_back();
  split_batch(patches, batch_);
  return patches;
}

std::string Images::picture_suffix(const std::string& name, int64_t index) const {
  return "." + name + (is_batch() ? "." + std::to_string(index) : "") + ".png";
}

void Images::add_picture_suffixes(const std::string& name,
                                  std::vector<std::string>& suffixes) const {
  for (int64_t index = 0; index < count(); ++index) suffixes.push_back(picture_suffix(name, index));
}

}  // namespace command
