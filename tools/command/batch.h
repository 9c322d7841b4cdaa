// Works through a subcommand's files.
#pragma once

#include <string>
#include <vector>

#include "tools/command/operation.h"

namespace command {

// The options that every operation has.
class Batch {
 public:
  void add_options(Options& options);

  // Reports each file that fails, and goes on. True if none did.
  bool run(Operation& operation, bool is_json) const;

 private:
  std::vector<std::string> paths_;
  std::string folder_ = ".";
  int32_t device_ = 0;  // Its place among the choices.
  int32_t threads_ = foveal::ContextOptions().threads;
  io::ReadOptions reading_ = io::ReadOptions::up_to(500'000'000);
  std::string axes_;
  std::optional<int64_t> channel_;
  bool is_forced_ = false, is_verbose_ = false;
};

}  // namespace command
