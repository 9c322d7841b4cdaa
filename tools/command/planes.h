// Files of one channel, as label and measure take them, and the intensity that goes with them.
#pragma once

#include <optional>
#include <string>

#include "tools/command/command_line.h"
#include "tools/command/inputs.h"

namespace command {

// Refuses channels that differ, and names `option` as the way to pick one.
Raster one_channel(Arranged arranged, const std::string& option);

// The options --intensity and --intensity-channel.
class IntensityFile {
 public:
  void add_options(Options& options);
  void read(Inputs& inputs);

  bool is_given() const { return !path_.empty(); }
  // Arranged as `input` was, which left that with `rank` axes.
  Raster values_for(const Input& input, size_t spatial_axes, size_t rank) const;

 private:
  std::string path_;
  std::optional<int64_t> channel_;
  io::Image file_;
};

}  // namespace command
