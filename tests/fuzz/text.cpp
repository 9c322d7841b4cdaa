// Fuzzes the values of the command's options, and the escaping of names.
#include "tools/command/text.h"

#include <algorithm>

#include "tests/fuzz/require.h"

namespace {

using fuzz::require;

// What `parse` accepts must read the same after `write`.
template <typename Parse, typename Write>
void check_list(std::string_view text, char separator, Parse parse, Write write) {
  decltype(parse(text)) entries;
  try {
    entries = parse(text);
  } catch (const std::invalid_argument&) {
    return;
  }
  const size_t separators = std::count(text.begin(), text.end(), separator);
  require(entries.size() == separators + 1, "no entry is lost");
  std::string written;
  for (const auto& entry : entries) written += write(entry) + separator;
  written.pop_back();
  require(parse(written) == entries, "a list reads back");
}

template <typename Number>
void check_numbers(std::string_view text, char separator) {
  check_list(
      text, separator,
      [&](std::string_view list) { return command::parse_numbers<Number>(list, separator); },
      command::number_text<Number>);
}

std::string unescaped(std::string_view shown) {
  std::string text;
  for (size_t at = 0; at < shown.size(); ++at) {
    if (shown.substr(at, 2) == "\\x") {
      text += static_cast<char>(std::stoi(std::string(shown.substr(at + 2, 2)), nullptr, 16));
      at += 3;
    } else {
      if (shown[at] == '\\') ++at;
      text += shown.at(at);
    }
  }
  return text;
}

void check_printable(std::string_view text) {
  const std::string shown = command::printable(text);
  const auto is_control = [](unsigned char byte) { return byte < 0x20 || byte == 0x7f; };
  require(std::none_of(shown.begin(), shown.end(), is_control), "no control character is shown");
  require(unescaped(shown) == text, "escaping loses nothing");
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  const std::string_view text(reinterpret_cast<const char*>(data), size);
  check_numbers<int32_t>(text, 'x');
  check_numbers<int64_t>(text, ',');
  check_numbers<float>(text, ',');
  check_numbers<double>(text, ',');
  check_list(text, 'x', command::parse_padding, [](const command::Padding& padding) {
    return command::number_text(padding.first) + ":" + command::number_text(padding.second);
  });
  check_printable(text);
  return 0;
}
