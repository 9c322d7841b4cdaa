// foveal info.
#pragma once

#include "tools/command/command_line.h"

namespace command {

class Info {
 public:
  void add_options(Options& options);
  void print(bool is_json) const;

 private:
  bool lists_variants_ = false;
};

}  // namespace command
