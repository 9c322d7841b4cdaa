// ImageJ's description: lines of key=value.
#include "tools/command/io/formats.h"
#include "tools/command/io/tiff_series.h"
#include "tools/support/text.h"

namespace io {
namespace {

using Entries = std::map<std::string, std::string>;

Entries entries_of(const std::string& description) {
  Entries entries;
  for (std::string line : support::split(description, '\n')) {
    line.erase(line.find_last_not_of(" \r") + 1);
    const size_t equals = line.find('=');
    if (equals != std::string::npos) entries[line.substr(0, equals)] = line.substr(equals + 1);
  }
  return entries;
}

int64_t count_in(const Entries& entries, const std::string& key, int64_t usual = 1) {
  const auto found = entries.find(key);
  if (found == entries.end()) return usual;
  const std::optional<int64_t> count = whole_number(found->second);
  if (count && *count > 0) return *count;
  refuse_metadata("ImageJ", "has " + key + "=" + found->second + ", which is not a count");
}

// Fastest first. Only Micro-Manager and tifffile state one.
std::string order_in(const Entries& entries) {
  const auto found = entries.find("order");
  std::string order = found == entries.end() ? "" : found->second;
  for (char& letter : order) letter = static_cast<char>(std::toupper(static_cast<uint8_t>(letter)));
  return order.size() == 3 && std::is_permutation(order.begin(), order.end(), "CZT") ? order
                                                                                     : "CZT";
}

}  // namespace

bool is_imagej(const std::string& description) {
  return description.rfind("ImageJ=", 0) == 0 || description.rfind("SCIFIO=", 0) == 0;
}

Series imagej_series(const std::string& description, std::vector<const Directory*> pages) {
  const Entries entries = entries_of(description);
  std::map<char, int64_t> sizes{{'C', count_in(entries, "channels")},
                                {'Z', count_in(entries, "slices")},
                                {'T', count_in(entries, "frames")}};
  const auto planes = [&] { return element_count({sizes['C'], sizes['Z'], sizes['T']}); };
  const auto present = static_cast<int64_t>(pages.size());
  int64_t images = count_in(entries, "images", planes() == 1 ? present : planes());
  // The channels of a composite may be the samples of each page, and then it counts them or not.
  const Page& page = pages[0]->page;
  if (page.samples > 1 && sizes['C'] == page.samples && present != planes() &&
      (images != planes() || page.bits > 8 || page.is_planar ||
       present * page.samples == planes())) {
    if (images == planes()) images /= page.samples;
    sizes['C'] = 1;
  }
  if (images == 1 && planes() == 1) images = present;  // Pages were appended.
  if (planes() != 1 && planes() != images) {
    refuse_metadata("ImageJ", "has images=" + std::to_string(images) + ", but " +
                                  std::to_string(planes()) + " channels x slices x frames");
  }
  if (present != images && present != 1) {
    refuse_metadata("ImageJ", "has images=" + std::to_string(images) + ", but the file has " +
                                  std::to_string(present) + " pages");
  }

  Series series{"ImageJ TIFF", std::move(pages)};
  series.add_axis(kPages, images / planes());
  const std::string order = order_in(entries);
  for (size_t i = order.size(); i-- > 0;) series.add_axis(order[i], sizes[order[i]]);
  series.add_page_axes();
  for (const char* key : kCalibrationKeys) {
    if (entries.count(key) != 0) series.imagej[key] = entries.at(key);
  }
  return series;
}

std::string imagej_description(const Image& image) {
  const std::vector<int64_t> stack(image.values.shape.begin(), image.values.shape.end() - 2);
  const std::string& axes = image.axes;
  if (axes != "YX" && axes != "IYX" && axes != "ZYX" && axes != "TYX" && axes != "TZYX") return "";
  if (std::count(stack.begin(), stack.end(), 1) > 0) return "";  // Readers would drop that axis.
  std::string text = "ImageJ=1.11a\nimages=" + std::to_string(element_count(stack)) + "\n";
  for (size_t axis = stack.size(); axis-- > 0;) {
    if (axes[axis] != kPages)
      text += (axes[axis] == 'Z' ? "slices=" : "frames=") + std::to_string(stack[axis]) + "\n";
  }
  if (stack.size() > 1) text += "hyperstack=true\n";
  for (const auto& [key, value] : image.calibration.imagej)
    text.append(key).append("=").append(value, 0, value.find('\n')).append("\n");
  return text;
}

}  // namespace io
