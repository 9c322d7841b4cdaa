#include "tools/command/io/tiff_directories.h"

#include <set>

#include "tools/command/io/tiff_series.h"

namespace io {
namespace {

bool describes_an_array(const std::string& text) {
  return is_ome(text) || is_imagej(text) || is_tifffile(text);
}

// tifffile puts its own after a user's.
std::string description_of(const Tiff& tiff) {
  std::string first = tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, "");
  if (first.empty() || describes_an_array(first)) return first;
  const std::string last = tiff.raw_entry(TIFFTAG_IMAGEDESCRIPTION);
  return last.substr(0, last.find('\0'));
}

Directory current_directory(const Tiff& tiff) {
  return {
      TIFFCurrentDirOffset(tiff.get()), Page(tiff), run_of(tiff), description_of(tiff),
      (tiff.field<uint32_t>(TIFFTAG_SUBFILETYPE) & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)) == 0};
}

std::vector<uint64_t> sub_offsets(const Tiff& tiff) {
  uint16_t count = 0;
  const uint64_t* offsets = nullptr;
  if (TIFFGetField(tiff.get(), TIFFTAG_SUBIFD, &count, &offsets) != 1 || count == 0) return {};
  return {offsets, offsets + count};
}

// Not every program marks its thumbnail as one, so the sizes decide.
bool is_thumbnail_of(const Directory& parent, const Directory& child) {
  return child.is_page && (!parent.is_page || (child.page.width > parent.page.width &&
                                               child.page.height > parent.page.height));
}

// Reading the directory of a small page takes longer than reading its pixels. So those of an array
// whose first and last page enclose just the pixels of the others are not read. Otherwise empty.
std::vector<Directory> plain_run(const Tiff& tiff, const std::vector<uint64_t>& offsets) {
  const uint64_t count = offsets.size();
  const Directory first = current_directory(tiff);
  constexpr uint64_t kFewestWorthwhile = 16;
  if (count < kFewestWorthwhile || !first.run || !first.is_page ||
      !describes_an_array(first.description))
    return {};
  const auto bytes = static_cast<uint64_t>(first.page.bytes());
  for (const uint64_t index : {uint64_t{1}, count - 1}) {
    tiff.go_to(offsets[index]);
    const Directory other = current_directory(tiff);
    if (other.run != *first.run + index * bytes || !other.is_page ||
        !other.page.is_like(first.page))
      return {};
  }
  std::vector<Directory> all{first};
  all.reserve(count);
  for (uint64_t index = 1; index < count; ++index)
    all.push_back({offsets[index], first.page, *first.run + index * bytes, "", true});
  return all;
}

}  // namespace

std::vector<const Directory*> Directories::pages() const {
  std::vector<const Directory*> found;
  for (const Directory& directory : listed) {
    if (directory.is_page) found.push_back(&directory);
  }
  if (found.empty()) found.push_back(&listed.front());
  return found;
}

Directories find_directories(const Tiff& tiff) {
  const std::vector<uint64_t> offsets = tiff.directory_offsets();
  Directories found{{}, description_of(tiff)};
  found.listed = plain_run(tiff, offsets);
  if (!found.listed.empty()) return found;

  std::set<uint64_t> seen(offsets.begin(), offsets.end());
  seen.insert(0);
  for (const uint64_t start : offsets) {
    tiff.go_to(start);
    Directory parent = current_directory(tiff);
    const size_t before = found.listed.size();
    for (const uint64_t offset : sub_offsets(tiff)) {
      if (!seen.insert(offset).second) continue;
      tiff.go_to(offset);
      Directory child = current_directory(tiff);
      if (is_thumbnail_of(parent, child)) found.listed.push_back(std::move(child));
    }
    if (found.listed.size() == before) found.listed.push_back(std::move(parent));
  }
  return found;
}

}  // namespace io
