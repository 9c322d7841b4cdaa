// The options --properties and --spacing, which spot and measure share, and their columns.
#pragma once

#include <string>
#include <vector>

#include "tools/command/command_line.h"
#include "tools/command/object_table.h"

namespace command {

class PropertyOptions {
 public:
  // `usual` says which columns there are without the option.
  void add_options(Options& options, const std::string& usual);

  void write_spacing(double (&spacing)[3], size_t axes) const;

  // The FOVEAL_OUTPUT_* of the columns that are named, but for those that every table has. Throws
  // at an unknown name. The library refuses one that such labels do not have.
  foveal::Outputs columns(bool has_intensity, size_t axes, bool all_by_default) const;

 private:
  std::vector<std::string> names_;
  std::vector<double> spacing_;
};

std::vector<Column> download_columns(Context& context, const foveal::Properties& found,
                                     const foveal::Outputs& columns);

}  // namespace command
