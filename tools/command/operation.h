// A subcommand that does the same to each of its files.
#pragma once

#include <memory>
#include <string>

#include "tools/command/command_line.h"
#include "tools/command/inputs.h"
#include "tools/command/json.h"
#include "tools/command/output_files.h"
#include "tools/support/device.h"

namespace command {

using support::check;
using support::Device;
using support::Raster;
using support::Tensor;

// What came of one file, for people and for --json.
struct Result {
  std::string text;
  Json fields;
};

class Operation {
 public:
  virtual ~Operation() = default;

  virtual void add_options(Options& options) = 0;

  // Reads the files that options name and tries the options, so that a bad one is reported once.
  virtual void prepare(const Device& device, Inputs& inputs) = 0;

  virtual bool wants_palette_indices() const { return false; }

  virtual Result process(const Device& device, Raster contents, OutputFiles& outputs) const = 0;
};

std::unique_ptr<Operation> make_conv();
std::unique_ptr<Operation> make_foveate();
std::unique_ptr<Operation> make_label();
std::unique_ptr<Operation> make_quantile();
std::unique_ptr<Operation> make_spot();

// For label and spot.
template <typename LibraryOptions>
void add_filters(Options& options, LibraryOptions& fields) {
  options.add_number("--min-area", fields.min_area, "Drop smaller objects");
  options.add_number("--max-area", fields.max_area, "Drop larger objects", /*shows_default=*/false);
  options.add_flag("--clear-border", "Drop objects that touch the border",
                   [&fields] { fields.clear_border = 1; });
}

inline Result array_result(const Raster& array) {
  return {"float32 " + support::shape_text(array.shape), {{"shape", array.shape}}};
}

}  // namespace command
