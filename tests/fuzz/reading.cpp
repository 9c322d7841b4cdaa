#include "tests/fuzz/reading.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/require.h"
#include "tools/command/input.h"

namespace fuzz {
namespace {

constexpr int64_t kMostElements = 1 << 13;  // Larger pictures reach no more code.

std::string file_holding(const uint8_t* data, size_t size) {
  static const int kFile = memfd_create("input", 0);
  require(ftruncate(kFile, 0) == 0 && pwrite(kFile, data, size, 0) == static_cast<ssize_t>(size),
          "the input can be stored");
  return "/proc/self/fd/" + std::to_string(kFile);
}

void require_sound(const io::Image& image) {
  const io::Raster& raster = image.values;
  const size_t axes = raster.shape.size();
  require(axes <= FOVEAL_MAX_RANK, "the library takes so many axes");
  require(raster.size() <= kMostElements, "the limit on elements holds");
  size_t elements = 1;
  for (const int64_t extent : raster.shape) elements *= extent;
  require(elements == raster.size(), "the shape matches the bytes");
  require(image.axes.size() == axes, "each axis has a name");
  require(io::names_a_plane(image.axes) || image.axes == std::string(axes, io::kUnnamed),
          "named axes hold a plane");
  io::as_floats(raster);  // Throws for a type that the command cannot use.
}

// Takes the image as label would, and reads the file that it would write.
void require_labels_fit(const io::Image& image, size_t seed) {
  constexpr size_t kMostLabels = 1 << 9;  // Writing is slow.
  const auto channel = seed % 3 == 0 ? std::optional<int64_t>(seed % 2) : std::nullopt;
  command::Input input(image, "", channel);
  command::Arranged arranged{};
  try {
    arranged = input.arrange(seed % 5 < 2 ? 3 : 2, command::kLayoutByShape);
  } catch (const std::runtime_error&) {
    return;
  }
  std::vector<int64_t> shape = arranged.values.shape;
  require(io::element_count(shape) == static_cast<int64_t>(arranged.values.size()),
          "the arranged shape matches the bytes");
  if (arranged.values.size() == 0 || arranged.values.size() > kMostLabels) return;
  if (arranged.has_channels)
    shape.erase(arranged.is_channels_last ? shape.end() - 1
                                          : shape.begin() + arranged.batch.size());
  const io::Image labels = input.as_label_image({foveal::dtype_of<int32_t>(), shape});
  const std::string path = file_holding(nullptr, 0);
  io::write_tiff(path, labels);
  require(io::read_raster(path).shape == labels.values.shape,
          "labels are read as they were written");
}

}  // namespace

void read_as_file(Reader read, const uint8_t* data, size_t size) {
  io::Image image;
  try {
    auto options = io::ReadOptions::up_to(kMostElements);
    options.wants_classes = size % 2 == 1;
    options.ignores_metadata = size % 7 == 0;
    image = read(file_holding(data, size), options);
  } catch (const std::runtime_error& error) {
    require(*error.what() != '\0', "a refusal has a reason");
    return;
  }
  require_sound(image);
  require_labels_fit(image, size);
}

}  // namespace fuzz
