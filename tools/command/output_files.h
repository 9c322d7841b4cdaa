// One input's outputs, which appear together or not at all.
#pragma once

#include <filesystem>
#include <functional>
#include <string>
#include <vector>

#include "tools/command/inputs.h"

namespace command {

class OutputFiles {
 public:
  // Each file's path is `stem` and a suffix.
  OutputFiles(std::filesystem::path stem, const Inputs& inputs);
  ~OutputFiles();  // Removes whatever was not published.
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  // Calls write(a temporary path, contents).
  template <typename Contents>
  void add(const std::string& suffix, void (*write)(const std::string&, const Contents&),
           const Contents& contents) {
    add(suffix, [&](const std::string& path) { write(path, contents); });
  }

  // Returns the paths.
  std::vector<std::string> publish();

 private:
  void add(const std::string& suffix, const std::function<void(const std::string&)>& write);
  std::filesystem::path temporary(size_t index) const;

  std::filesystem::path stem_;
  const Inputs& inputs_;
  std::vector<std::string> paths_;
};

// Makes a signal that ends the process wait until no temporary file is left.
void defer_signals_while_writing();

}  // namespace command
