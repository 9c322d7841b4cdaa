#include "tools/command/io/tiff_directories.h"

#include <set>

namespace io {
namespace {

Directory current_directory(const Tiff& tiff) {
  return {
      TIFFCurrentDirOffset(tiff.get()), Page(tiff),
      tiff.field<const char*>(TIFFTAG_IMAGEDESCRIPTION, ""),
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
  // Only counting complains of a link that is cut short; reading takes it for the end.
  tiff.check(TIFFNumberOfDirectories(tiff.get()) > 0);
  std::vector<std::pair<Directory, std::vector<uint64_t>>> parents;
  std::set<uint64_t> seen{0};
  while (true) {
    parents.emplace_back(current_directory(tiff), sub_offsets(tiff));
    seen.insert(parents.back().first.offset);
    if (TIFFLastDirectory(tiff.get()) != 0) break;
    tiff.check(TIFFReadDirectory(tiff.get()) == 1);
  }
  Directories found{{}, parents.front().first.description};
  for (auto& [parent, children] : parents) {
    const size_t before = found.listed.size();
    for (const uint64_t offset : children) {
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
