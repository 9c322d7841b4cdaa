// One file's values, and which of its axes are a batch, space or channels.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/command/io/image.h"

namespace command {

using io::Raster;

// Besides the library's layouts, where an array whose axes have no names has channels.
constexpr int32_t kLayoutByShape = -1;

// Values as the library takes them: [batch..., space...], with any channels before or after space.
struct Arranged {
  Raster values;
  std::vector<int64_t> batch;
  bool has_channels, is_channels_last;

  // To one axis in place of the batch's, which may be none.
  void merge_batch();
};

// Gives a result's first axis the batch's own.
void split_batch(Raster& result, const std::vector<int64_t>& batch);

struct Axis {
  char name;
  int64_t size;
  std::string use;  // "batch", "z", "y", "x", "channels", "picked", "reduced" or "kept".
};

// Throws std::invalid_argument unless it may be --axes.
void check_axis_names(const std::string& names);

class Input {
 public:
  // `names`, unless it is empty, replaces the file's. `channel` picks one, and drops its axis.
  Input(io::Image file, const std::string& names, std::optional<int64_t> channel);

  const std::string& format() const { return file_.format; }
  const std::vector<Axis>& axes() const { return axes_; }  // With their uses, once it is arranged.
  const std::vector<int64_t>& shape() const { return shape_; }
  const std::string& given_names() const { return given_names_; }
  std::optional<int64_t> channel() const { return channel_; }

  // Whether the file stores the last two axes as planes.
  bool has_planes() const { return file_.axes.back() == 'X'; }
  // Whether a volume and a batch of images would differ.
  bool may_be_volume() const;
  // Whether it is a bare stack of 2 or 4 planes, which are as often frames as channels.
  bool may_be_frames_or_channels() const;
  bool may_have_alpha() const { return file_.may_have_alpha; }

  // Gives the values up, with 1, 2 or 3 axes of space. `layout` is for an unnamed array.
  Arranged arrange(size_t spatial_axes, int32_t layout);

  // Instead, gives them up in the file's order. `reduced` counts the axes that remain; none is all.
  Raster take_to_reduce(const std::vector<int32_t>& reduced);

  // A result with the axes of the arranged values, in the order of the file.
  Raster in_file_order(Raster result) const;

  // Labels of the arranged pixels, on the file's axes but for its channels, and with its pixel
  // size.
  io::Image as_label_image(Raster labels) const;

 private:
  // Whether only its shape or a layout can show its channels.
  bool is_unnamed() const;
  std::optional<size_t> unnamed_channel_axis(size_t spatial_axes, int32_t layout) const;
  std::vector<size_t> channel_axes(size_t spatial_axes, int32_t layout) const;
  std::vector<size_t> space_among(const std::vector<size_t>& others, size_t spatial_axes) const;
  std::vector<size_t> all_but(const std::vector<size_t>& excluded) const;
  std::vector<int64_t> sizes_of(const std::vector<size_t>& chosen) const;
  int64_t pick(const std::vector<size_t>& channels);

  io::Image file_;
  std::vector<int64_t> shape_;
  std::string given_names_;
  std::optional<int64_t> channel_;
  std::vector<Axis> axes_;
  std::vector<size_t> order_;     // The file's axes, as they were arranged.
  std::vector<size_t> channels_;  // Those of them that are channels.
};

}  // namespace command
