// A file as a batch of images with channels, which is how spot and foveate take every file.
#pragma once

#include <optional>
#include <string>

#include "tools/command/command_line.h"
#include "tools/command/input.h"
#include "tools/command/tensors.h"

namespace command {

void add_layout_option(Options& options, int32_t& layout, const char* help);

class Images {
 public:
  // Several axes of a batch become one.
  explicit Images(Arranged arranged);

  const Raster& pixels() const { return pixels_; }  // Always of four axes.
  int32_t layout() const {
    return is_channels_last_ ? FOVEAL_CHANNELS_LAST : FOVEAL_CHANNELS_FIRST;
  }
  bool is_batch() const { return !batch_.empty(); }
  int64_t count() const { return pixels_.shape[0]; }
  int64_t height() const { return pixels_.shape[is_channels_last_ ? 1 : 2]; }
  int64_t width() const { return pixels_.shape[is_channels_last_ ? 2 : 3]; }
  int64_t channels() const { return pixels_.shape[is_channels_last_ ? 3 : 1]; }

  // Entry `index` of the pixels or the patches, with its channels last.
  Raster for_drawing(const Raster& batch, int64_t index) const;

  // The images as shades, if their own patches, which are float32, would not show them.
  std::optional<Images> stand_in_for_patches() const;

  // Patches with the batch's own axes, and without a channel axis that the file lacks.
  Raster with_axes_of_file(Raster patches) const;

  // Like ".overlay.png", or in a batch ".overlay.3.png".
  std::string picture_suffix(const std::string& name, int64_t index) const;
  // Adds that of each image.
  void add_picture_suffixes(const std::string& name, std::vector<std::string>& suffixes) const;

 private:
  Raster pixels_;
  std::vector<int64_t> batch_;
  bool has_channel_axis_, is_channels_last_;
};

}  // namespace command
