#include "tools/command/batch.h"

#include <array>
#include <filesystem>
#include <iostream>
#include <map>

#include "tools/command/io/files.h"

namespace command {

std::string output_stem(const Files& files, const std::string& input) {
  return (std::filesystem::path(files.folder) / std::filesystem::path(input).stem()).string();
}

const foveal_tensor* one_pixel(int axes) {
  static std::array<int64_t, 3> shape{1, 1, 1};
  static foveal_tensor pixel;
  pixel = {nullptr, {FOVEAL_CPU, 0}, axes, support::kUint8, shape.data(), nullptr, 0};
  return &pixel;
}

support::Raster read_option_file(const std::string& path) {
  try {
    return io::read_raster(path);
  } catch (const std::runtime_error& error) {
    throw std::runtime_error(path + ": " + error.what());
  }
}

bool for_each_file(const Device& device, const Files& files,
                   const std::function<void(const std::string&)>& process) {
  std::map<std::string, std::string> by_stem;
  for (const std::string& path : files.inputs) {
    const auto [first, is_new] = by_stem.emplace(output_stem(files, path), path);
    if (is_new || !files.has_outputs) continue;
    throw std::runtime_error(first->second + " and " + path +
                             " would write the same files; give each its own --output");
  }
  std::cout << "device: " << device.description() << '\n';
  bool succeeded = true;
  for (const std::string& path : files.inputs) {
    try {
      process(path);
    } catch (const std::exception& error) {
      const bool no_memory = dynamic_cast<const std::bad_alloc*>(&error) != nullptr;
      std::cerr << "foveal: " << path << ": " << (no_memory ? "out of memory" : error.what())
                << '\n';
      succeeded = false;
    }
  }
  return succeeded;
}

}  // namespace command
