// Reads and names a run's files, and knows them again under any name so that none is overwritten.
#pragma once

#include <map>
#include <string>
#include <utility>
#include <vector>

#include "tools/command/input.h"
#include "tools/command/io/files.h"

namespace command {

class Inputs {
 public:
  explicit Inputs(io::ReadOptions options) : options_(std::move(options)) {}

  io::Image read(const std::string& path, bool wants_classes) const;

  // A file that an option names. It is protected, and its failure names it.
  io::Image read_for_option(const std::string& path);

  // `role` completes "it is ...".
  void protect(const std::string& path, const std::string& role = "an input");
  bool is_protected(const std::string& path) const;
  void require_unprotected(const std::string& path) const;

 private:
  io::ReadOptions options_;
  std::map<std::pair<uint64_t, uint64_t>, std::string> roles_;  // By device and inode.
};

struct NamedInput {
  std::string path, stem;
};

// A stem is the file's name without its extension. Where inputs share one it is the whole name, and
// then gains folders, as in "day1_cells.png", so it does not depend on their order. A file that is
// listed twice is kept once.
std::vector<NamedInput> name_inputs(const std::vector<std::string>& paths);

}  // namespace command
