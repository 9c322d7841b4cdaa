// Numbers and names, to and from the text of a shell.
#pragma once

#include <array>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

namespace command {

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
  const auto [stop, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && stop == text.data() + text.size() && std::isfinite(value))
    return value;
  const char* kind = std::is_integral_v<Number> ? "not a whole number" : "not a finite number";
  throw std::invalid_argument("\"" + std::string(text) + "\" is " +
                              (error == std::errc::result_out_of_range ? "out of range" : kind));
}

// At least one part, which may be empty.
std::vector<std::string_view> split(std::string_view text, char separator);

template <typename Number>
std::vector<Number> parse_numbers(std::string_view text, char separator = ',') {
  std::vector<Number> numbers;
  for (const std::string_view part : split(text, separator))
    numbers.push_back(parse_number<Number>(part));
  return numbers;
}

using Padding = std::pair<int32_t, int32_t>;  // Before and after one axis.

// Like "1:2x0". Throws std::invalid_argument.
std::vector<Padding> parse_padding(std::string_view text);

// "1 object" or "2 objects".
std::string counted(int64_t count, const std::string& one, const std::string& several);

// Shows as \xNN each byte that is not UTF-8 or could steer a terminal, and doubles backslashes.
std::string printable(std::string_view text);

}  // namespace command
