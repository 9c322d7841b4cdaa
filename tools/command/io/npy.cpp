#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdlib>
#include <cstring>

#include "tools/command/io/formats.h"

namespace io {
namespace {

[[noreturn]] void corrupt(const std::string& why) {
  throw std::runtime_error("corrupt .npy: " + why);
}

void read_exactly(std::FILE* file, void* target, size_t bytes) {
  if (bytes > 0 && std::fread(target, 1, bytes, file) != bytes) corrupt("the file is cut short");
}

// The text of a Python dictionary.
std::string read_header(std::FILE* file) {
  std::array<unsigned char, 8> magic{};
  read_exactly(file, magic.data(), magic.size());
  uint32_t length = 0;
  read_exactly(file, &length, magic[6] == 1 ? 2 : 4);
  if (length > 1 << 16) corrupt("the header is too long");
  std::string header(length, ' ');
  read_exactly(file, header.data(), length);
  header.erase(std::remove(header.begin(), header.end(), ' '), header.end());
  return header;
}

const char* value_of(const std::string& header, const std::string& key) {
  const size_t at = header.find("'" + key + "':");
  if (at == std::string::npos) corrupt("the header has no " + key);
  return header.c_str() + at + key.size() + 3;
}

std::vector<int64_t> parse_shape(const char* text) {
  if (*text++ != '(') corrupt("the shape is not a tuple");
  std::vector<int64_t> shape;
  while (*text != ')') {
    char* end = nullptr;
    shape.push_back(std::strtoll(text, &end, 10));
    if (end == text || shape.back() < 0) corrupt("the shape is not of whole numbers");
    text = *end == ',' ? end + 1 : end;
  }
  return shape;
}

// `text` is like '<f4'.
foveal_dtype parse_type(const std::string& text) {
  const std::string kinds = "iufb";  // The first three in the order of their codes.
  if (text.size() < 5 || text[0] != '\'' || text[4] != '\'' ||
      kinds.find(text[2]) == std::string::npos ||
      std::string("1248").find(text[3]) == std::string::npos) {
    throw std::runtime_error("the .npy type " + text.substr(0, text.find(',')) +
                             " is not supported");
  }
  const size_t code = text[2] == 'b' ? size_t{FOVEAL_UINT} : kinds.find(text[2]);
  return {static_cast<uint8_t>(code), static_cast<uint8_t>(8 * (text[3] - '0')), 1};
}

Raster from_column_major(const Raster& source) {
  Raster result(source.dtype, source.shape);
  const size_t element = source.dtype.bits / 8;
  for (size_t from = 0; from < source.size(); ++from) {
    size_t to = 0;
    size_t rest = from;
    for (const int64_t extent : source.shape) {
      to = to * extent + rest % extent;
      rest /= extent;
    }
    std::copy_n(&source.bytes[from * element], element, &result.bytes[to * element]);
  }
  return result;
}

}  // namespace

Raster read_npy(std::FILE* file) {
  const std::string header = read_header(file);
  const std::string type = value_of(header, "descr");
  Raster raster(parse_type(type), parse_shape(value_of(header, "shape")));
  read_exactly(file, raster.bytes.data(), raster.bytes.size());
  const int element = raster.dtype.bits / 8;
  for (auto at = raster.bytes.begin(); type[1] == '>' && at != raster.bytes.end(); at += element) {
    std::reverse(at, at + element);
  }
  if (*value_of(header, "fortran_order") == 'T') raster = from_column_major(raster);
  return raster;
}

void write_npy(const std::string& path, const Raster& raster) {
  std::string header = "{'descr': '<f4', 'fortran_order': False, 'shape': (";
  for (const int64_t extent : raster.shape) header += std::to_string(extent) + ",";
  header += ")}";
  // The format asks that the data start at a multiple of 64 bytes.
  constexpr size_t kPreamble = 10;
  header.resize((kPreamble + header.size() + 64) / 64 * 64 - kPreamble - 1, ' ');
  header += '\n';
  header = std::string("\x93NUMPY\x01\x00", kPreamble - 2) +
           static_cast<char>(header.size() % 256) + static_cast<char>(header.size() / 256) + header;
  const File file = open_file(path, "wb");
  const auto put = [&](const void* data, size_t bytes) {
    return bytes == 0 || std::fwrite(data, 1, bytes, file.get()) == bytes;
  };
  if (!put(header.data(), header.size()) || !put(raster.bytes.data(), raster.bytes.size()) ||
      std::fflush(file.get()) != 0) {
    throw std::runtime_error(std::strerror(errno));
  }
}

}  // namespace io
