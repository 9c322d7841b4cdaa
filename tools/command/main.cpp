// The foveal command: its options, and nothing else.
#include <CLI/CLI.hpp>
#include <iostream>

#include "tools/command/label.h"
#include "tools/command/spot.h"

namespace command {
namespace {

constexpr int kUsageError = 2;

struct Settings {
  std::string device = "auto";
  int threads = 0;
  bool verbose = false;
};

void add_settings(CLI::App& command, Settings& settings) {
  command.add_option("--device", settings.device, "Where to run; auto takes a GPU if there is one")
      ->check(CLI::IsMember({"cpu", "cuda", "auto"}))
      ->capture_default_str();
  command.add_option("--threads", settings.threads, "Most CPU threads; 0 is all")
      ->capture_default_str();
  command.add_flag("-v,--verbose", settings.verbose, "Name each kernel variant that runs");
}

void add_files(CLI::App& command, Files& files, const std::string& outputs) {
  command.add_option("images", files.inputs, "PNG, JPEG, TIFF or .npy files")->required();
  command.add_option("-o,--output", files.folder, "Folder for " + outputs)->capture_default_str();
}

template <typename Options>
void add_filters(CLI::App& command, Options& options) {
  command.add_option("--min-area", options.min_area, "Drop smaller objects")->capture_default_str();
  command.add_option("--max-area", options.max_area, "Drop larger objects");
  command.add_flag("--clear-border", options.clear_border, "Drop objects that touch the border");
}

void add_label_options(CLI::App& label, LabelRequest& request) {
  foveal_label_options& options = request.options;
  check(foveal_label_options_init(&options, sizeof options));
  options.connectivity = 0;
  label.footer(
      "Example:\n  foveal label coins.png -o found --threshold 107 --fill-holes --min-area 100");
  add_files(label, request.files, "STEM.objects.csv and STEM.labels.tif");
  label.add_option("--connectivity", options.connectivity,
                   "4 or 8 (default) for an image or a stack of them; 6, 18 or 26 for a volume");
  CLI::Option* threshold =
      label
          .add_option("--threshold", options.threshold,
                      "Foreground is above this, not simply non-zero")
          ->each([&](const std::string& /*text*/) { options.use_threshold = 1; });
  CLI::Option* multivalue =
      label.add_flag("--multivalue", options.multivalue, "Join only equal integers")
          ->excludes(threshold);
  label.add_flag("--fill-holes", request.fill_holes, "First fill the holes in objects")
      ->excludes(multivalue);
  label
      .add_option("--keep-largest", request.keep_largest,
                  "Then keep only this many objects, of each value")
      ->check(CLI::NonNegativeNumber);
  add_filters(label, options);
  label.add_flag_callback(
      "--raw", [&] { options.compact = 0; }, "Label by first pixel, not 1 to n");
  label.add_option("--intensity", request.intensity,
                   "An image of the same shape, to measure in each object");
}

void add_spot_options(CLI::App& spot, SpotRequest& request) {
  foveal_spot_options& options = request.options;
  check(foveal_spot_options_init(&options, sizeof options));
  spot.footer("Example:\n  foveal spot sky.jpg -o found --q 0.99 --min-area 20");
  add_files(spot, request.files, "STEM.objects.csv, .labels.tif, .overlay.png and .patches.png");
  const auto number = [&](const char* name, auto& field, const char* help) {
    spot.add_option(name, field, help)->capture_default_str();
  };
  number("--sigma", options.sigma, "Blur before thresholding, 0 to 128");
  spot.add_flag("--dark", options.dark, "Find dark objects on a light ground");
  number("--q", options.q, "Quantile of the blurred image to cut at");
  number("--connectivity", options.connectivity, "4 or 8");
  add_filters(spot, options);
  number("--top-k", options.top_k, "Patches, of the largest objects");
  number("--patch-size", options.patch_size, "A patch's side in pixels");
  number("--extent", options.extent, "A patch's radius over its object's longer side");
  spot.add_option("--layout", request.layout, "Channel axis of a .npy with three axes")
      ->check(CLI::IsMember({"channels_first", "channels_last"}));
}

void print_info(bool with_variants) {
  std::cout << "foveal " << foveal_version() << '\n' << Device("cpu", 0).description() << '\n';
  try {
    std::cout << Device("cuda", 0).description() << '\n';
  } catch (const std::runtime_error& error) {
    std::cout << error.what() << '\n';
  }
  for (size_t index = 0; with_variants && foveal_variant_name(index) != nullptr; ++index) {
    std::cout << foveal_variant_name(index) << '\n';
  }
}

int run(int argc, char** argv) {
  CLI::App app("Finds, measures and looks at the objects in images.", "foveal");
  app.set_version_flag("--version", foveal_version());
  app.require_subcommand(1);

  Settings settings;
  SpotRequest spot_request;
  CLI::App& spot = *app.add_subcommand("spot", "Find and measure objects, and sample the largest");
  add_spot_options(spot, spot_request);
  add_settings(spot, settings);

  LabelRequest label_request;
  CLI::App& label = *app.add_subcommand("label", "Label and measure a mask, an image or a volume");
  add_label_options(label, label_request);
  add_settings(label, settings);

  bool with_variants = false;
  CLI::App& info = *app.add_subcommand("info", "Show the version and the devices");
  info.add_flag("--variants", with_variants, "Also list the compiled kernels");

  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? 0 : kUsageError;
  }
  if (info.parsed()) {
    print_info(with_variants);
    return 0;
  }
  const Device chosen(settings.device, settings.threads);
  const auto log = [](void* /*unused*/, const char* name) {
    std::cerr << "variant: " << name << '\n';
  };
  if (settings.verbose) check(foveal_context_set_trace(chosen.context(), log, nullptr));
  return (spot.parsed() ? run_spot(chosen, spot_request) : run_label(chosen, label_request)) ? 0
                                                                                             : 1;
}

}  // namespace
}  // namespace command

int main(int argc, char** argv) {
  try {
    return command::run(argc, argv);
  } catch (const std::exception& error) {
    std::cerr << "foveal: " << error.what() << '\n';
    return 1;
  }
}
