#include "tools/command/inputs.h"

#include <sys/stat.h>

#include <filesystem>
#include <optional>
#include <set>

namespace command {
namespace {

namespace fs = std::filesystem;

std::optional<std::pair<uint64_t, uint64_t>> identity(const std::string& path) {
  struct stat status{};
  if (stat(path.c_str(), &status) != 0) return std::nullopt;
  return std::pair(status.st_dev, status.st_ino);
}

// A link keeps its own name, which is the one that its user knows.
fs::path full_path(const fs::path& path) {
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(path, error).parent_path(), error);
  return error ? path : folder / path.filename();
}

}  // namespace

io::Image Inputs::read(const std::string& path, bool wants_classes) const {
  io::ReadOptions options = options_;
  options.wants_classes = wants_classes;
  return io::read_image(path, options);
}

io::Image Inputs::read_for_option(const std::string& path) {
  protect(path);
  try {
    auto options = io::ReadOptions::up_to(options_.max_elements);
    options.ignores_metadata = options_.ignores_metadata;
    return io::read_image(path, options);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

void Inputs::protect(const std::string& path, const std::string& role) {
  if (const auto file = identity(path)) roles_.emplace(*file, role);
}

bool Inputs::is_protected(const std::string& path) const {
  const auto file = identity(path);
  return file && roles_.count(*file) != 0;
}

void Inputs::require_unprotected(const std::string& path) const {
  const auto file = identity(path);
  const auto found = file ? roles_.find(*file) : roles_.end();
  if (found != roles_.end())
    throw std::runtime_error("it is " + found->second + "; choose another --output");
}

std::vector<NamedInput> name_inputs(const std::vector<std::string>& paths) {
  std::vector<NamedInput> inputs;
  std::vector<fs::path> unused;  // What each stem does not yet hold of its path.
  std::set<fs::path> seen;
  for (const std::string& path : paths) {
    const fs::path full = full_path(path);
    if (!seen.insert(full).second) continue;
    inputs.push_back({path, full.stem().string()});
    unused.push_back(full);
  }

  std::vector<bool> is_whole(inputs.size());
  const auto lengthen = [&](size_t i) {
    std::string& stem = inputs[i].stem;
    if (!unused[i].has_relative_path()) {
      stem += "_" + std::to_string(i);
      return;
    }
    stem = unused[i].filename().string() + (is_whole[i] ? "_" + stem : "");
    is_whole[i] = true;
    unused[i] = unused[i].parent_path();
  };
  while (true) {
    std::map<std::string, std::vector<size_t>> owners;
    for (size_t i = 0; i < inputs.size(); ++i) owners[inputs[i].stem].push_back(i);
    if (owners.size() == inputs.size()) return inputs;
    for (const auto& [stem, sharing] : owners) {
      if (sharing.size() == 1) continue;
      for (const size_t i : sharing) lengthen(i);
    }
  }
}

}  // namespace command
