// tifffile's description: JSON with the array's shape, on the first page of each series.
#include <nlohmann/json.hpp>

#include "tools/command/io/tiff_series.h"

namespace io {
namespace {

using nlohmann::json;

[[noreturn]] void refuse_tifffile(const std::string& fault) { refuse_metadata("tifffile", fault); }

// Null if it is some other program's text, and discarded if it is damaged.
json parse_description(std::string text) {
  const std::string old_start = "shape=(";
  if (text.rfind(old_start, 0) == 0)
    text =
        "{\"shape\": [" + text.substr(old_start.size(), text.size() - old_start.size() - 1) + "]}";
  if (text.rfind('{', 0) != 0 || text.find("\"shape\":") == std::string::npos) return {};
  // Python writes these, though JSON has no such numbers. None of them is read here.
  for (const std::string word : {"NaN", "Infinity"}) {
    for (size_t at = 0; (at = text.find(word, at)) != std::string::npos;)
      text.replace(at, word.size(), word.size(), '1');
  }
  json parsed = json::parse(text, nullptr, /*allow_exceptions=*/false);
  if (parsed.is_discarded()) return parsed;
  if (!parsed.contains("shape") || !parsed["shape"].is_array()) return {};
  return parsed;
}

std::vector<int64_t> shape_in(const json& description) {
  std::vector<int64_t> shape;
  for (const json& size : description["shape"]) {
    if (!size.is_number_unsigned() || size.get<int64_t>() < 1)
      refuse_tifffile("has a shape that is not of positive whole numbers");
    shape.push_back(size.get<int64_t>());
  }
  return shape;
}

// tifffile may add or drop axes of one entry to make a page.
bool ends_in(std::vector<int64_t> shape, std::vector<int64_t> end) {
  for (auto* sizes : {&shape, &end})
    sizes->erase(std::remove(sizes->begin(), sizes->end(), 1), sizes->end());
  return end.size() <= shape.size() && std::equal(end.rbegin(), end.rend(), shape.rbegin());
}

std::string axes_in(const json& description, const std::vector<int64_t>& shape, const Page& page) {
  if (description.contains("axes") && description["axes"].is_string()) {
    auto axes = description["axes"].get<std::string>();
    if (axes.size() != shape.size())
      refuse_tifffile("names the axes " + axes + ", but has the shape " + shape_text(shape));
    for (char& name : axes) {
      name = static_cast<char>(std::toupper(static_cast<uint8_t>(name)));
      if (name == 'S') name = 'C';
      if (name < 'A' || name > 'Z') name = kUnnamed;
    }
    return names_a_plane(axes) ? axes : std::string(shape.size(), kUnnamed);
  }
  // Unasked, tifffile stores any 3 or 4 planes as planar RGB, which therefore says nothing.
  const bool has_channels =
      page.samples > 1 && (!page.is_planar || page.photometric != PHOTOMETRIC_RGB);
  const std::vector<int64_t> stored = page.shape();
  if (has_channels && shape.size() >= 3 &&
      std::equal(stored.begin(), stored.end(), shape.end() - 3))
    return std::string(shape.size() - 3, kUnnamed) + page.axes();
  return plane_axes(shape.size());
}

// From pages[first] on.
Series series_at(const json& description, const std::vector<const Directory*>& pages,
                 size_t first) {
  const Page& page = pages[first]->page;
  Series series{"tifffile TIFF", {}};
  series.shape = shape_in(description);
  const std::string claim = "has the shape " + shape_text(series.shape);
  if (!ends_in(series.shape, page.shape()))
    refuse_tifffile(claim + ", but a page is " + shape_text(page.shape()));
  series.axes = axes_in(description, series.shape, page);
  if (series.axes[0] == kUnnamed) series.outer_axis = kUnnamed;

  size_t count = element_count(series.shape) / element_count(page.shape());
  const bool is_truncated = description.contains("truncated") && description["truncated"] == true;
  if (is_truncated || pages.size() == 1) count = 1;
  if (count > pages.size() - first) {
    refuse_tifffile(claim + ", but the file has only " + std::to_string(pages.size() - first) +
                    " pages for it");
  }
  series.pages.assign(pages.begin() + first, pages.begin() + first + count);
  for (const char* key : kCalibrationKeys) {
    const auto value = description.find(key);
    if (value == description.end()) continue;
    if (value->is_string()) series.imagej[key] = value->get<std::string>();
    if (value->is_number()) series.imagej[key] = value->dump();
  }
  return series;
}

}  // namespace

bool is_tifffile(const std::string& description) {
  return !parse_description(description).is_null();
}

std::vector<Series> tifffile_series(const std::vector<const Directory*>& pages) {
  std::vector<Series> all;
  for (size_t first = 0; first < pages.size(); first += all.back().pages.size()) {
    const json description = parse_description(pages[first]->description);
    if (description.is_discarded()) refuse_tifffile("is not JSON");
    if (description.is_null()) {
      if (first == 0) break;
      refuse_tifffile("describes only " + std::to_string(first) + " of the file's " +
                      std::to_string(pages.size()) + " pages");
    }
    all.push_back(series_at(description, pages, first));
  }
  return all;
}

std::string tifffile_description(const Image& image) {
  nlohmann::ordered_json description{{"shape", image.values.shape}};
  if (image.axes != plane_axes(image.axes.size())) description["axes"] = image.axes;
  for (const auto& [key, value] : image.calibration.imagej) {
    const auto number = nlohmann::ordered_json::parse(value, nullptr, /*allow_exceptions=*/false);
    description[key] = number.is_number() ? number : nlohmann::ordered_json(value);
  }
  return description.dump(-1, ' ', /*ensure_ascii=*/true, json::error_handler_t::replace);
}

}  // namespace io
