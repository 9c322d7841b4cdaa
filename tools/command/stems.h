// Gives each input a name of its own for its outputs.
#pragma once

#include <string>
#include <vector>

namespace command {

struct NamedInput {
  std::string path, stem;
};

// A stem is the file's name without its extension. Where inputs share one it is the whole name, and
// then gains folders, as in "day1_cells.png", so it does not depend on their order. A file that is
// listed twice is kept once.
std::vector<NamedInput> name_inputs(const std::vector<std::string>& paths);

}  // namespace command
