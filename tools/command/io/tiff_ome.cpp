// OME's description: XML with an Image for each array, whose TiffData say where its planes are.
#include <pugixml.hpp>
#include <set>

#include "tools/command/io/formats.h"
#include "tools/command/io/tiff_series.h"
#include "tools/support/text.h"

namespace io {
namespace {

[[noreturn]] void refuse_ome(const std::string& fault) { refuse_metadata("OME", fault); }

// Whatever the prefix of its namespace.
bool is_named(pugi::xml_node node, std::string_view name) {
  const std::string_view whole = node.name();
  return whole.substr(whole.find(':') + 1) == name;
}

std::vector<pugi::xml_node> children(pugi::xml_node parent, std::string_view name) {
  std::vector<pugi::xml_node> found;
  for (const pugi::xml_node node : parent) {
    if (is_named(node, name)) found.push_back(node);
  }
  return found;
}

int64_t number_in(pugi::xml_node node, const std::string& name, std::optional<int64_t> usual = {}) {
  const pugi::xml_attribute attribute = node.attribute(name.c_str());
  const std::optional<int64_t> number = attribute.empty() ? usual : whole_number(attribute.value());
  if (number && *number >= 0) return *number;
  refuse_ome("has " + name + "=\"" + attribute.value() + "\", which is not a count");
}

// A set of files shares one description, in which each plane names its file.
class OwnFile {
 public:
  OwnFile(pugi::xml_node root, std::string name)
      : uuid_(root.attribute("UUID").value()), name_(std::move(name)) {
    std::set<std::string> files;
    root.find_node([&](pugi::xml_node node) {
      if (is_named(node, "UUID")) files.insert(node.child_value() + file_of(node));
      return files.size() > 1;
    });
    is_alone_ = files.size() <= 1;  // Then it may have been renamed.
  }

  bool holds(pugi::xml_node data) const {
    const std::vector<pugi::xml_node> uuids = children(data, "UUID");
    if (uuids.empty() || is_alone_) return true;
    return uuid_.empty() ? file_of(uuids[0]) == name_ : uuid_ == uuids[0].child_value();
  }

 private:
  static std::string file_of(pugi::xml_node uuid) { return uuid.attribute("FileName").value(); }

  std::string uuid_, name_;
  bool is_alone_;
};

void require_match(pugi::xml_node pixels, const Page& page) {
  const std::vector<int64_t> size{number_in(pixels, "SizeY"), number_in(pixels, "SizeX")};
  if (size != std::vector{page.height, page.width}) {
    refuse_ome("has planes of " + shape_text(size) + ", but a page is " +
               shape_text({page.height, page.width}));
  }
  static const std::map<std::string, std::string> other_names{
      {"bit", "uint8"}, {"float", "float32"}, {"double", "float64"}};
  const std::string type = pixels.attribute("Type").value();
  const auto* claimed =
      foveal::find_type(other_names.count(type) != 0 ? other_names.at(type) : type);
  const auto* stored = foveal::find_type(page.type());
  if (claimed != nullptr && claimed != stored)
    refuse_ome("has the type " + type + ", but a page holds " + stored->name);
}

// In ImageJ's description, which is ASCII.
std::string unit_in(pugi::xml_node pixels, const char* name, const char* usual) {
  const std::string unit = pixels.attribute(name).as_string(usual);
  const std::map<std::string, std::string> spellings{
      {"\u00b5m", "micron"}, {"\u03bcm", "micron"}, {"um", "micron"}, {"\u00c5", "\\u00C5"},
      {"\u00b5s", "us"},     {"s", "sec"},          {"in", "inch"}};
  return spellings.count(unit) != 0 ? spellings.at(unit) : unit;
}

void add_pixel_size(pugi::xml_node pixels, Series& series) {
  const auto size = [&](const char* name) {
    const double value = pixels.attribute(name).as_double();
    return std::isnormal(value) ? std::max(value, 0.0) : 0;
  };
  const std::string unit = unit_in(pixels, "PhysicalSizeXUnit", "um");
  const auto add_unit = [&](const char* key, const char* name) {
    if (unit_in(pixels, name, "um") != unit) series.imagej[key] = unit_in(pixels, name, "um");
  };
  series.x_size = size("PhysicalSizeX");
  series.y_size = series.x_size;
  if (series.x_size > 0) series.imagej["unit"] = unit;
  if (size("PhysicalSizeY") > 0) {
    series.y_size = size("PhysicalSizeY");
    add_unit("yunit", "PhysicalSizeYUnit");
  }
  if (size("PhysicalSizeZ") > 0) {
    series.imagej["unit"] = unit;
    series.imagej["spacing"] = support::number_text(size("PhysicalSizeZ"));
    add_unit("zunit", "PhysicalSizeZUnit");
  }
  if (size("TimeIncrement") > 0) {
    series.imagej["finterval"] = support::number_text(size("TimeIncrement"));
    series.imagej["tunit"] = unit_in(pixels, "TimeIncrementUnit", "s");
  }
}

// The planes of one Image that lie in this file.
class Planes {
 public:
  explicit Planes(pugi::xml_node pixels) : pixels_(pixels) {
    const std::string order = pixels.attribute("DimensionOrder").value();
    if (order.size() != 5 || order.rfind("XY", 0) != 0 ||
        !std::is_permutation(order.begin(), order.end(), "XYCZT"))
      refuse_ome("has the DimensionOrder \"" + order + "\"");
    axes_.assign(order.rbegin(), order.rend() - 2);
    for (const char axis : axes_) sizes_.push_back(number_in(pixels, std::string("Size") + axis));
  }

  void add(pugi::xml_node data, const std::vector<Directory>& listed) {
    const auto present = static_cast<int64_t>(listed.size());
    const int64_t first = number_in(data, "IFD", 0);
    const int64_t stated = number_in(data, "PlaneCount", number_in(data, "NumPlanes", 0));
    const int64_t count = stated > 0 ? stated : data.attribute("IFD").empty() ? present : 1;
    if (first >= present || count > present - first)
      refuse_ome("needs more than the file's " + std::to_string(present) + " pages");
    if (found_.empty()) count_channels_in_pages(listed[first].page.samples);
    Place place{};
    for (size_t axis = 0; axis < place.size(); ++axis) {
      const std::string name = std::string("First") + axes_[axis];
      place[axis] = number_in(data, name, 0);
      if (place[axis] >= sizes_[axis]) refuse_ome("has a " + name + " past its Size" + axes_[axis]);
    }
    for (int64_t index = first; index < first + count; ++index) {
      if (place[0] == sizes_[0]) {
        if (!listed[index].is_page) continue;
        refuse_ome("describes " + total_text() + ", but gives them " + std::to_string(count) +
                   " pages");
      }
      require_match(pixels_, listed[index].page);
      found_[place] = &listed[index];
      for (size_t axis = 2; ++place[axis] == sizes_[axis] && axis > 0; --axis) place[axis] = 0;
    }
  }

  bool is_empty() const { return found_.empty(); }

  // If other files hold the rest, this one's planes must make a block.
  Series series(bool is_part) const {
    Series series{"OME-TIFF", {}};
    series.outer_axis = 'R';
    std::array<std::set<int64_t>, 3> used;
    for (const auto& [place, directory] : found_) {
      series.pages.push_back(directory);
      for (size_t axis = 0; axis < used.size(); ++axis) used[axis].insert(place[axis]);
    }
    for (size_t axis = 0; axis < used.size(); ++axis)
      series.add_axis(axes_[axis],
                      is_part ? static_cast<int64_t>(used[axis].size()) : sizes_[axis]);
    if (element_count(series.shape) != static_cast<int64_t>(found_.size())) {
      refuse_ome("describes " + total_text() + ", but the file has " +
                 std::to_string(found_.size()) + " of them");
    }
    series.add_page_axes();
    add_pixel_size(pixels_, series);
    return series;
  }

 private:
  using Place = std::array<int64_t, 3>;

  std::string total_text() const { return std::to_string(element_count(sizes_)) + " planes"; }

  // SizeC counts each sample of a colour page.
  void count_channels_in_pages(int samples) {
    int64_t& channels = sizes_[axes_.find('C')];
    if (channels % samples != 0) {
      refuse_ome("has SizeC=" + std::to_string(channels) + ", but a page has " +
                 std::to_string(samples) + " samples");
    }
    channels /= samples;
  }

  pugi::xml_node pixels_;
  std::string axes_;  // Slowest first.
  std::vector<int64_t> sizes_;
  std::map<Place, const Directory*> found_;
};

}  // namespace

bool is_ome(const std::string& description) {
  return description.find("openmicroscopy.org/") != std::string::npos &&
         description[description.find_first_not_of(" \t\r\n\xef\xbb\xbf")] == '<' &&
         (description.find("<OME") != std::string::npos ||
          description.find(":OME ") != std::string::npos);
}

std::vector<Series> ome_series(const std::string& description, const std::vector<Directory>& listed,
                               const std::string& file_name) {
  pugi::xml_document document;
  const pugi::xml_parse_result parsed =
      document.load_string(description.c_str(), pugi::parse_default | pugi::parse_trim_pcdata);
  if (!parsed) refuse_ome(std::string("is not XML (") + parsed.description() + ")");
  const pugi::xml_node root = document.document_element();
  if (const auto elsewhere = children(root, "BinaryOnly"); !elsewhere.empty()) {
    if (listed.size() > 1) {
      refuse_ome(std::string("is in another file, ") +
                 elsewhere[0].attribute("MetadataFile").value());
    }
    Series plane{"OME-TIFF", {listed.data()}};
    plane.add_page_axes();
    return {plane};
  }
  if (!root.find_node([](pugi::xml_node node) { return is_named(node, "ModuloAlongZ"); }).empty())
    refuse_ome("folds another axis into Z, which is not supported");

  const OwnFile own(root, file_name);
  std::vector<Series> all;
  for (const pugi::xml_node image : children(root, "Image")) {
    for (const pugi::xml_node pixels : children(image, "Pixels")) {
      Planes planes(pixels);
      bool is_part = false;
      for (const pugi::xml_node data : children(pixels, "TiffData")) {
        if (own.holds(data)) {
          planes.add(data, listed);
        } else {
          is_part = true;
        }
      }
      if (!planes.is_empty()) all.push_back(planes.series(is_part));
    }
  }
  if (all.empty()) refuse_ome("places no plane in this file");
  return all;
}

}  // namespace io
