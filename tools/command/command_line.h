// Declares and parses options. CLI11 is slow to compile, so only command_line.cpp includes it.
#pragma once

#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <vector>

#include "runtime/core/fields.h"
#include "tools/command/text.h"

namespace CLI {
class App;
}

namespace command {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// The row of a struct's table that describes `member`.
template <typename Struct, typename Value>
foveal::Field<Struct, Value> field_of(Value Struct::* member) {
  using Row = foveal::Field<Struct, Value>;
  Row found{};
  foveal::for_each_field<Struct>([&](const auto& field) {
    if constexpr (std::is_same_v<decltype(field), const Row&>) {
      if (field.member == member) found = field;
    }
  });
  if (found.name == nullptr) throw std::logic_error("the table lacks a field");
  return found;
}

// For the command's own options. The library checks its own.
void require_within(const std::string& name, int64_t value, int64_t lowest, int64_t highest);

// From one value for all axes, or one for each.
template <typename Value>
std::vector<Value> for_each_axis(const std::string& option, std::vector<Value> given, size_t axes) {
  if (given.size() == 1) given.resize(axes, given[0]);
  if (given.size() == axes) return given;
  throw std::runtime_error(option + " is for " + std::to_string(given.size()) +
                           " axes, but there are " + std::to_string(axes));
}

// Those of one subcommand. Fields must outlive the parse.
class Options {
 public:
  // May throw std::invalid_argument.
  using Take = std::function<void(const std::string&)>;

  explicit Options(CLI::App& subcommand) : app_(&subcommand) {}

  void add(const std::string& name, const std::string& value_name, const std::string& help,
           const Take& take, const std::string& shown_default = "", int64_t lowest = INT64_MIN,
           int64_t highest = INT64_MAX);
  void add_flag(const std::string& name, const std::string& help, const std::function<void()>& set);
  void add_text(const std::string& name, const std::string& value_name, std::string& field,
                const std::string& help);
  void add_files(std::vector<std::string>& paths, const std::string& help);

  // The field gets the place of the given word in `choices`. Unless it is negative, it is the
  // default.
  void add_choice(const std::string& name, int32_t& field, const foveal::Choices& choices,
                  const std::string& help);

  template <typename Number>
  void add_number(const std::string& name, Number& field, const std::string& help,
                  int64_t lowest = INT64_MIN, int64_t highest = INT64_MAX) {
    add(
        name, std::is_integral_v<Number> ? "N" : "X", help,
        [&field](const std::string& text) { field = parse_number<Number>(text); },
        field == std::numeric_limits<Number>::max() ? "" : number_text(field), lowest, highest);
  }

  // A place from 0, which has no default.
  void add_index(const std::string& name, std::optional<int64_t>& field, const std::string& help);

  // Declares each field that has help in the struct's table. `values` holds the defaults.
  template <typename Struct>
  void add_fields(Struct& values) {
    foveal::for_each_field<Struct>([&](const auto& field) {
      if (field.help != nullptr) add_field(field, values.*field.member);
    });
  }

  template <typename Struct, typename Value>
  void add_field(const foveal::Field<Struct, Value>& field, Value& value) {
    if constexpr (std::is_integral_v<Value>) {
      if (field.is_flag) {
        const bool is_on = field.usual != 0;
        return add_flag(flag_name(field.name, is_on), field.help,
                        [&value, is_on] { value = !is_on; });
      }
    }
    if constexpr (std::is_same_v<Value, int32_t>) {
      if (foveal::count_of(field.choices) > 0)
        return add_choice(flag_name(field.name), value, field.choices, field.help);
    }
    if constexpr (std::is_arithmetic_v<Value>) {
      add_number(flag_name(field.name), value, field.help, field.lowest, field.highest);
    } else {
      throw std::logic_error(std::string(field.name) + " has help, but is not one number");
    }
  }

  // Joined by commas, or given one at a time.
  template <typename Number>
  void add_numbers(const std::string& name, std::vector<Number>& field, const std::string& help) {
    add(name, std::is_integral_v<Number> ? "N,..." : "X,...", help,
        [&field](const std::string& text) {
          for (const Number number : parse_numbers<Number>(text)) field.push_back(number);
        });
    allow_repeats(name);
  }

  // Joined by x, as in 2x1. What the field holds is the default.
  template <typename Number>
  void add_per_axis(const std::string& name, std::vector<Number>& field, const std::string& help) {
    add(
        name, std::is_integral_v<Number> ? "N|NxN" : "X|XxX", help,
        [&field](const std::string& text) { field = parse_numbers<Number>(text, 'x'); },
        field.empty() ? "" : number_text(field[0]));
  }

  void allow_repeats(const std::string& name);
  void require(const std::string& name);
  void exclude(const std::string& name, const std::vector<std::string>& others);
  // The first also goes into the help of the whole command.
  void set_examples(const std::vector<std::string>& lines);

  bool was_chosen() const;

 private:
  // Like "--min-area", "--no-compact" or "-q,--q".
  static std::string flag_name(std::string field, bool is_negated = false);

  CLI::App* app_;
};

class CommandLine {
 public:
  CommandLine(const std::string& description, const std::string& version);
  CommandLine(const CommandLine&) = delete;
  CommandLine& operator=(const CommandLine&) = delete;
  ~CommandLine();

  Options add_subcommand(const std::string& name, const std::string& description);

  // False if it printed the help or the version instead. Throws UsageError.
  bool parse(int argc, char** argv);

 private:
  std::unique_ptr<CLI::App> app_;
};

}  // namespace command
