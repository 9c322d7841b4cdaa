#include "tools/command/io/files.h"

#include <array>
#include <cerrno>
#include <cstring>
#include <string_view>

#include "tools/command/io/formats.h"

namespace io {
namespace {

template <typename Element>
bool convert_if(const Raster& source, int code, Raster& target) {
  if (source.dtype.code != code || source.dtype.bits != 8 * sizeof(Element)) return false;
  const auto* values = source.as<Element>();
  auto* floats = reinterpret_cast<float*>(target.bytes.data());
  for (size_t i = 0; i < source.size(); ++i) floats[i] = static_cast<float>(values[i]);
  return true;
}

}  // namespace

Raster with_supported_type(Raster raster) {
  const auto [code, bits, lanes] = raster.dtype;
  if ((code == FOVEAL_UINT && bits <= 16) || (code == FOVEAL_FLOAT && bits == 32)) return raster;
  Raster floats(support::kFloat32, raster.shape);
  if (convert_if<int8_t>(raster, FOVEAL_INT, floats) ||
      convert_if<int16_t>(raster, FOVEAL_INT, floats) ||
      convert_if<int32_t>(raster, FOVEAL_INT, floats) ||
      convert_if<int64_t>(raster, FOVEAL_INT, floats) ||
      convert_if<uint32_t>(raster, FOVEAL_UINT, floats) ||
      convert_if<uint64_t>(raster, FOVEAL_UINT, floats) ||
      convert_if<double>(raster, FOVEAL_FLOAT, floats)) {
    return floats;
  }
  throw std::runtime_error("its " + std::to_string(bits) + "-bit type is not supported");
}

File open_file(const std::string& path, const char* mode) {
  File file(std::fopen(path.c_str(), mode));
  if (!file) throw std::runtime_error(std::strerror(errno));
  return file;
}

Raster read_raster(const std::string& path) {
  using std::operator""sv;
  const File file = open_file(path, "rb");
  std::array<char, 8> start{};
  const std::string_view magic(start.data(), std::fread(start.data(), 1, start.size(), file.get()));
  if (std::ferror(file.get()) != 0 || std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw std::runtime_error(std::strerror(errno));
  }
  const auto starts_with = [&](std::string_view text) {
    return magic.substr(0, text.size()) == text;
  };
  if (starts_with("\x89PNG")) return read_png(file.get());
  if (starts_with("\xff\xd8\xff")) return read_jpeg(file.get());
  if (starts_with("\x93NUMPY")) return read_npy(file.get());
  for (const std::string_view tiff : {"II*\0"sv, "MM\0*"sv, "II+\0"sv, "MM\0+"sv}) {
    if (starts_with(tiff)) return read_tiff(path);
  }
  throw std::runtime_error(magic.empty() ? "the file is empty"
                                         : "it is not PNG, JPEG, TIFF or .npy");
}

}  // namespace io
