// Declares and parses options. CLI11 is slow to compile, so only command_line.cpp includes it.
#pragma once

#include <functional>
#include <memory>
#include <stdexcept>
#include <string>
#include <vector>

#include "tools/command/text.h"

namespace CLI {
class App;
}

namespace command {

struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

// Those of one subcommand. Fields must outlive the parse.
class Options {
 public:
  // May throw std::invalid_argument.
  using Take = std::function<void(const std::string&)>;

  explicit Options(CLI::App& subcommand) : app_(&subcommand) {}

  void add(const std::string& name, const std::string& value_name, const std::string& help,
           const Take& take, const std::string& shown_default = "");
  void add_flag(const std::string& name, const std::string& help, const std::function<void()>& set);
  void add_text(const std::string& name, const std::string& value_name, std::string& field,
                const std::string& help);
  void add_files(std::vector<std::string>& paths, const std::string& help);

  // The field gets the place of the given word in `words`. Unless it is negative, it is the
  // default.
  void add_choice(const std::string& name, int32_t& field, const std::vector<std::string>& words,
                  const std::string& help);

  template <typename Number>
  void add_number(const std::string& name, Number& field, const std::string& help,
                  bool shows_default = true) {
    add(
        name, std::is_integral_v<Number> ? "N" : "X", help,
        [&field](const std::string& text) { field = parse_number<Number>(text); },
        shows_default ? number_text(field) : "");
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

  void allow_repeats(const std::string& name);
  void require(const std::string& name);
  void exclude(const std::string& name, const std::vector<std::string>& others);
  // The first also goes into the help of the whole command.
  void set_examples(const std::vector<std::string>& lines);

  bool was_chosen() const;

 private:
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
