#include <algorithm>
#include <array>
#include <cstdlib>

#include "tools/command/io/formats.h"
#include "tools/command/io/samples.h"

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
  if (magic[6] < 1 || magic[6] > 3)
    throw std::runtime_error(".npy version " + std::to_string(magic[6]) + " is not supported");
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
    if (*end == 'L') ++end;  // As Python 2 wrote numbers.
    text = *end == ',' ? end + 1 : end;
  }
  return shape;
}

bool parse_order(std::string_view text) {
  if (text.substr(0, 4) == "True") return true;
  if (text.substr(0, 5) != "False") corrupt("fortran_order is neither True nor False");
  return false;
}

// `text` starts like '<f4'.
foveal_dtype parse_type(const std::string& text) {
  const bool is_plain = text.size() > 4 && text[0] == '\'' && text.find_first_of("<>|=") == 1;
  const std::string name = is_plain ? text.substr(2, 3) : "";
  for (const char* known :
       {"b1", "i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"}) {
    if (name != known + std::string("'")) continue;
    const uint8_t code = name[0] == 'f' ? FOVEAL_FLOAT : name[0] == 'i' ? FOVEAL_INT : FOVEAL_UINT;
    return {code, static_cast<uint8_t>(8 * (name[1] - '0')), 1};
  }
  throw std::runtime_error(text.rfind('[', 0) == 0
                               ? "a structured .npy type is not supported"
                               : "the .npy type " + text.substr(0, text.find(',')) +
                                     " is not supported");
}

char letter_of(uint8_t code) {
  return code == FOVEAL_FLOAT ? 'f' : code == FOVEAL_INT ? 'i' : code == FOVEAL_UINT ? 'u' : 'b';
}

void require_data(std::FILE* file, foveal_dtype type, const std::vector<int64_t>& shape) {
  const auto bytes = static_cast<int64_t>(byte_count(type, shape));
  if (static_cast<int64_t>(size_of(file)) - std::ftell(file) < bytes)
    corrupt("the file is cut short");
}

Raster from_column_major(const Raster& source) {
  std::vector<int64_t> strides;
  int64_t stride = 1;
  for (const int64_t extent : source.shape) {
    strides.push_back(stride);
    stride *= extent;
  }
  return source.strided(source.shape, strides);
}

}  // namespace

Raster read_npy(std::FILE* file, const ReadOptions& options) {
  const std::string header = read_header(file);
  const std::string type = value_of(header, "descr");
  const foveal_dtype dtype = parse_type(type);
  const std::vector<int64_t> shape = parse_shape(value_of(header, "shape"));
  const bool is_column_major = parse_order(value_of(header, "fortran_order"));
  require_within_limit(shape, options);
  require_data(file, dtype, shape);
  Raster raster(dtype, shape);
  read_exactly(file, raster.bytes.data(), raster.bytes.size());
  if (type[1] == '>') swap_bytes(raster.bytes.data(), raster.bytes.size(), dtype);
  if (is_column_major) raster = from_column_major(raster);
  return without_float16(std::move(raster));
}

void write_npy(const std::string& path, const Raster& raster) {
  std::string header = std::string("{'descr': '<") + letter_of(raster.dtype.code) +
                       std::to_string(raster.dtype.bits / 8) +
                       "', 'fortran_order': False, 'shape': (";
  for (const int64_t extent : raster.shape) header += std::to_string(extent) + ",";
  header += ")}";
  // The format asks that the data start at a multiple of 64 bytes.
  constexpr size_t kPreamble = 10;
  header.resize((kPreamble + header.size() + 64) / 64 * 64 - kPreamble - 1, ' ');
  header += '\n';
  header = std::string("\x93NUMPY\x01\x00", kPreamble - 2) +
           static_cast<char>(header.size() % 256) + static_cast<char>(header.size() / 256) + header;
  write_parts(path,
              {header, {reinterpret_cast<const char*>(raster.bytes.data()), raster.bytes.size()}});
}

}  // namespace io
