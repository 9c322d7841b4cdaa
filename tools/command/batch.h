// Works through a command's input files.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "tools/support/device.h"

namespace command {

using support::check;
using support::Device;

struct Files {
  std::vector<std::string> inputs;
  std::string folder = ".";
  bool has_outputs = true;
};

// An input's outputs are this and a suffix.
std::string output_stem(const Files& files, const std::string& input);

// A shape to try options on before any file is read.
const foveal_tensor* one_pixel(int axes);

// A file that an option names. Its failure names it too.
support::Raster read_option_file(const std::string& path);

// Refuses inputs whose outputs would collide. Reports each that fails, and goes on. True if none
// did.
bool for_each_file(const Device& device, const Files& files,
                   const std::function<void(const std::string&)>& process);

}  // namespace command
