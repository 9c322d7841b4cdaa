// Numbers and lists, to and from text.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <sstream>
#include <stdexcept>
#include <string>
#include <vector>

namespace support {

// The fewest digits that read back as the same number.
template <typename Number>
std::string number_text(Number value) {
  std::array<char, 32> text{};
  return {text.data(), std::to_chars(text.begin(), text.end(), value).ptr};
}

// Decimal and finite. Throws std::invalid_argument.
template <typename Number>
Number parse_number(std::string_view text) {
  Number value{};
  auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc::result_out_of_range) {  // GCC 11 says so of denormals too.
    std::istringstream(std::string(text)) >> value;
    if (std::fpclassify(value) == FP_SUBNORMAL) error = {};
  }
  if (error == std::errc() && stop == text.data() + text.size() && std::isfinite(value))
    return value;
  const char* kind = std::is_integral_v<Number> ? "not a whole number" : "not a finite number";
  throw std::invalid_argument("\"" + std::string(text) + "\" is " +
                              (error == std::errc::result_out_of_range ? "out of range" : kind));
}

// At least one part, which may be empty.
inline std::vector<std::string> split(std::string_view text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start <= text.size(); start += parts.back().size() + 1) {
    parts.emplace_back(text.substr(start, text.find(separator, start) - start));
  }
  return parts;
}

// Of words or numbers.
template <typename Items>
std::string joined(const Items& items, std::string_view separator) {
  std::ostringstream text;
  for (const auto& item : items) text << (text.tellp() > 0 ? separator : "") << item;
  return text.str();
}

template <typename Number>
std::vector<Number> parse_numbers(std::string_view text, char separator = ',') {
  std::vector<Number> numbers;
  for (const std::string& part : split(text, separator))
    numbers.push_back(parse_number<Number>(part));
  return numbers;
}

}  // namespace support
