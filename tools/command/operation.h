// A subcommand that does the same to each of its files.
#pragma once

#include <memory>
#include <string>

#include "tools/command/command_line.h"
#include "tools/command/inputs.h"
#include "tools/command/json.h"
#include "tools/command/output_files.h"
#include "tools/command/tensors.h"

namespace command {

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
  virtual void prepare(Context& context, Inputs& inputs) = 0;

  // As in io::ReadOptions.
  virtual bool wants_classes() const { return false; }

  virtual Result process(Context& context, Input& input, OutputFiles& outputs) const = 0;
};

std::unique_ptr<Operation> make_background();
std::unique_ptr<Operation> make_conv();
std::unique_ptr<Operation> make_foveate();
std::unique_ptr<Operation> make_gaussian();
std::unique_ptr<Operation> make_label();
std::unique_ptr<Operation> make_measure();
std::unique_ptr<Operation> make_quantile();
std::unique_ptr<Operation> make_spot();
std::unique_ptr<Operation> make_threshold();

// The constant of "auto", "otsu" or "noise".
std::optional<int32_t> threshold_method(const std::string& name);

inline Result array_result(const Raster& array) {
  return {foveal::find_type(array.dtype)->name + (" " + io::shape_text(array.shape)),
          {{"/shape", array.shape}}};
}

}  // namespace command
