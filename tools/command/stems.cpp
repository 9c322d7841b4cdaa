#include "tools/command/stems.h"

#include <filesystem>
#include <map>
#include <set>

namespace command {
namespace {

namespace fs = std::filesystem;

// A link keeps its own name, which is the one that its user knows.
fs::path full_path(const fs::path& path) {
  std::error_code error;
  const fs::path folder = fs::canonical(fs::absolute(path, error).parent_path(), error);
  return error ? path : folder / path.filename();
}

}  // namespace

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
