// The foveal command: picks a subcommand, and turns its outcome into a status.
#include <algorithm>
#include <iostream>

#include "tools/command/batch.h"
#include "tools/command/report.h"
#include "tools/support/device.h"

namespace command {
namespace {

enum Status { kSuccess = 0, kFailure = 1, kUsageError = 2 };

class Info {
 public:
  void add_options(Options& options) {
    options.set_examples({"foveal info --json"});
    options.add_flag("--variants", "Also list the compiled kernels",
                     [this] { lists_variants_ = true; });
  }

  void print(bool is_json) const {
    Json document{{"/version", foveal_version()}};
    std::string text = std::string("foveal ") + foveal_version() + '\n';
    const auto add = [&](const std::string& pointer, const std::string& choice) {
      const Result device = describe_device(support::open_device(choice, 0));
      nest(document, pointer, device.fields);
      text += device.text + '\n';
    };
    add("/devices/0", "cpu");
    try {
      add("/devices/1", "cuda");
    } catch (const foveal::Error& error) {
      document.push_back({"/cuda_error", message_of(error)});
      text += message_of(error) + '\n';
    }
    for (size_t index = 0; lists_variants_ && foveal_variant_name(index) != nullptr; ++index) {
      document.push_back({"/variants/-", foveal_variant_name(index)});
      text += std::string(foveal_variant_name(index)) + '\n';
    }
    if (is_json) {
      print_json(document);
    } else {
      std::cout << text;
    }
  }

 private:
  bool lists_variants_ = false;
};

// Not left to the parser, whose own errors must be JSON too.
bool asks_for_json(int argc, char** argv) {
  const std::vector<std::string> words(argv, argv + argc);
  const auto end = std::find(words.begin(), words.end(), "--");
  return std::find(words.begin(), end, "--json") != end;
}

Status run(int argc, char** argv, bool& is_json) {
  CommandLine line("Finds, measures and looks at the objects in images.", foveal_version());
  const auto add_json = [&](Options& options) {
    options.add_flag("--json", "Print one JSON object in place of text", [&] { is_json = true; });
  };
  Batch batch;
  std::vector<std::pair<Options, std::unique_ptr<Operation>>> operations;
  const auto add = [&](const char* name, std::unique_ptr<Operation> operation, const char* help) {
    Options options = line.add_subcommand(name, help);
    operation->add_options(options);
    batch.add_options(options);
    add_json(options);
    operations.emplace_back(options, std::move(operation));
  };
  add("spot", make_spot(), "Find and measure objects, and sample the largest");
  add("label", make_label(), "Label and measure a mask, an image or a volume");
  add("measure", make_measure(), "Measure the labels that another tool made");
  add("gaussian", make_gaussian(), "Blur, leaving out missing pixels");
  add("background", make_background(), "Find the smooth level that objects stand on");
  add("threshold", make_threshold(), "Find the level that objects lie above");
  add("conv", make_conv(), "Convolve with a filter or a layer's weights");
  add("quantile", make_quantile(), "Find exact quantiles, of all values or along axes");
  add("foveate", make_foveate(), "Cut foveated patches around points of gaze");
  Info info;
  Options info_options = line.add_subcommand("info", "Show the version and the devices");
  info.add_options(info_options);
  add_json(info_options);

  if (!line.parse(argc, argv)) return kSuccess;
  for (const auto& [options, operation] : operations) {
    if (options.was_chosen()) return batch.run(*operation, is_json) ? kSuccess : kFailure;
  }
  info.print(is_json);
  return kSuccess;
}

Status run_and_report(int argc, char** argv) {
  bool is_json = asks_for_json(argc, argv);
  try {
    return run(argc, argv, is_json);
  } catch (const std::exception& error) {
    print_error(message_of(error));
    if (is_json) print_json({{"/error", message_of(error)}});
    if (dynamic_cast<const UsageError*>(&error) == nullptr) return kFailure;
    std::cerr << "Run with --help for the options and an example.\n";
    return kUsageError;
  }
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  try {
    const command::Status status = command::run_and_report(argc, argv);
    if (std::cout.flush()) return status;
    std::cerr << "foveal: cannot write to standard output\n";
  } catch (const std::exception& error) {
    std::cerr << "foveal: " << error.what() << '\n';
  }
  return command::kFailure;
}
