// One input's outputs, which appear together or not at all, and replace only their own.
#pragma once

#include <filesystem>
#include <functional>
#include <set>
#include <string>
#include <vector>

#include "tools/command/inputs.h"
#include "tools/command/output_record.h"

namespace command {

struct Published {
  std::vector<std::string> written, removed;
};

class OutputFiles {
 public:
  // Each file's path is `stem` and a suffix. `is_forced` lets them replace any file but an input.
  OutputFiles(std::filesystem::path stem, std::string input, const Inputs& inputs, bool is_forced);
  ~OutputFiles();  // Removes whatever was not published.
  OutputFiles(const OutputFiles&) = delete;
  OutputFiles& operator=(const OutputFiles&) = delete;

  // To call before any work: throws if a file of these may not be replaced. An earlier result of
  // the same name goes stale.
  void claim(std::string result, const std::vector<std::string>& suffixes);

  // Calls write(a temporary path, contents), for a suffix that was claimed.
  template <typename Contents>
  void add(const std::string& suffix, void (*write)(const std::string&, const Contents&),
           const Contents& contents) {
    add(suffix, [&](const std::string& path) { write(path, contents); });
  }

  Published publish();

 private:
  void add(const std::string& suffix, const std::function<void(const std::string&)>& write);
  std::string path_of(const std::string& suffix) const { return stem_.string() + suffix; }
  std::filesystem::path record_path() const;
  std::filesystem::path temporary(size_t index) const;

  bool is_for_this_input(const WrittenFile& file) const;
  void require_replaceable(const OutputRecord& record) const;
  std::vector<std::string> take_stale(OutputRecord& record) const;

  std::filesystem::path stem_;
  std::string input_;
  const Inputs& inputs_;
  bool is_forced_;
  WrittenFile origin_;  // What the record says of each of these files, but for its checksum.
  std::set<std::string> claimed_;
  std::vector<std::string> added_;
};

// Makes a signal that ends the process wait until no temporary file is left.
void defer_signals_while_writing();

}  // namespace command
