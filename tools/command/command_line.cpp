#include "tools/command/command_line.h"

#include <CLI/CLI.hpp>

namespace command {
namespace {

// Of names like "-o,--output".
std::string long_name(const std::string& names) { return names.substr(names.rfind(',') + 1); }

// Like " (0 to 1; default: 0.95)", with the parts that there are.
std::string facts(const std::string& usual, int64_t lowest, int64_t highest) {
  std::vector<std::string> parts;
  if (highest != INT64_MAX) {
    parts.push_back(std::to_string(lowest) + " to " + std::to_string(highest));
  } else if (lowest != INT64_MIN) {
    parts.push_back("at least " + std::to_string(lowest));
  }
  if (!usual.empty()) parts.push_back("default: " + usual);
  return parts.empty() ? "" : " (" + joined(parts, "; ") + ")";
}

}  // namespace

void require_within(const std::string& name, int64_t value, int64_t lowest, int64_t highest) {
  if (value >= lowest && value <= highest) return;
  throw std::runtime_error(name + " is " + std::to_string(value) + ", but must be from " +
                           std::to_string(lowest) + " to " + std::to_string(highest));
}

std::string Options::flag_name(std::string field, bool is_negated) {
  std::replace(field.begin(), field.end(), '_', '-');
  if (is_negated) return "--no-" + field;
  return field.size() == 1 ? "-" + field + ",--" + field : "--" + field;
}

void Options::add(const std::string& name, const std::string& value_name, const std::string& help,
                  const Take& take, const std::string& shown_default, int64_t lowest,
                  int64_t highest) {
  const CLI::callback_t take_each = [take, option = long_name(name)](const CLI::results_t& texts) {
    try {
      for (const std::string& text : texts) take(text);
    } catch (const std::invalid_argument& error) {
      throw CLI::ValidationError(option, error.what());
    }
    return true;
  };
  app_->add_option(name, take_each, help + facts(shown_default, lowest, highest))
      ->option_text(value_name);
}

void Options::add_flag(const std::string& name, const std::string& help,
                       const std::function<void()>& set) {
  app_->add_flag_callback(name, set, help);
}

void Options::add_text(const std::string& name, const std::string& value_name, std::string& field,
                       const std::string& help) {
  const auto take = [&field](const std::string& text) {
    if (text.empty()) throw std::invalid_argument("the value is empty");
    field = text;
  };
  add(name, value_name, help, take, field);
}

void Options::add_index(const std::string& name, std::optional<int64_t>& field,
                        const std::string& help) {
  add(name, "N", help + ", from 0", [&field](const std::string& text) {
    field = parse_number<int64_t>(text);
    if (*field < 0) throw std::invalid_argument("\"" + text + "\" is negative");
  });
}

void Options::add_files(std::vector<std::string>& paths, const std::string& help) {
  app_->add_option("FILE", paths, help)->required()->option_text("...");
}

void Options::add_choice(const std::string& name, int32_t& field, const foveal::Choices& choices,
                         const std::string& help) {
  const std::vector<std::string> words(choices.begin(),
                                       choices.begin() + foveal::count_of(choices));
  const auto take = [&field, words](const std::string& text) {
    const auto found = std::find(words.begin(), words.end(), text);
    if (found == words.end())
      throw std::invalid_argument("\"" + text + "\" is not one of " + joined(words, ", "));
    field = static_cast<int32_t>(found - words.begin());
  };
  add(name, joined(words, "|"), help, take, field < 0 ? "" : words.at(field));
}

void Options::allow_repeats(const std::string& name) {
  app_->get_option(long_name(name))->take_all();
}

void Options::require(const std::string& name) {
  CLI::Option* option = app_->get_option(name);
  option->required()->description(option->get_description() + " (required)");
}

void Options::exclude(const std::string& name, const std::vector<std::string>& others) {
  for (const std::string& other : others) app_->get_option(name)->excludes(other);
}

void Options::set_examples(const std::vector<std::string>& lines) {
  app_->footer((lines.size() == 1 ? "Example:\n  " : "Examples:\n  ") + joined(lines, "\n  "));
  CLI::App* command = app_->get_parent();
  command->footer(command->get_footer() + "\n  " + lines.front());
}

bool Options::was_chosen() const { return app_->parsed(); }

CommandLine::CommandLine(const std::string& description, const std::string& version)
    : app_(std::make_unique<CLI::App>(description, "foveal")) {
  app_->set_version_flag("--version", version);
  app_->require_subcommand(1);
  app_->footer("A subcommand's --help has its options.\n\nExamples:");
}

CommandLine::~CommandLine() = default;

Options CommandLine::add_subcommand(const std::string& name, const std::string& description) {
  return Options(*app_->add_subcommand(name, description));
}

bool CommandLine::parse(int argc, char** argv) {
  try {
    app_->parse(argc, argv);
    return true;
  } catch (const CLI::Success& request) {
    app_->exit(request);
    return false;
  } catch (const CLI::ParseError& error) {
    if (!app_->get_subcommands().empty()) throw UsageError(error.what());
    std::vector<std::string> names;
    for (const CLI::App* subcommand : app_->get_subcommands({}))
      names.push_back(subcommand->get_name());
    throw UsageError("the first argument must be one of " + joined(names, ", "));
  }
}

}  // namespace command
