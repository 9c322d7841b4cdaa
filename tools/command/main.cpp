// The foveal command: its options, and nothing else.
#include <CLI/CLI.hpp>
#include <iostream>

#include "tools/command/spot.h"

namespace command {
namespace {

constexpr int kUsageError = 2;

void add_spot_options(CLI::App& spot, SpotRequest& request) {
  foveal_spot_options& options = request.options;
  check(foveal_spot_options_init(&options, sizeof options));
  spot.footer("Example:\n  foveal spot sky.jpg -o found --q 0.99 --min-area 20");
  spot.add_option("images", request.images, "PNG, JPEG, TIFF or .npy files")->required();
  spot.add_option("-o,--output", request.folder,
                  "Folder for STEM.objects.csv, .labels.tif, .overlay.png and .patches.png")
      ->capture_default_str();
  const auto number = [&](const char* name, auto& field, const char* help) {
    spot.add_option(name, field, help)->capture_default_str();
  };
  number("--sigma", options.sigma, "Blur before thresholding, 0 to 128");
  spot.add_flag("--dark", options.dark, "Find dark objects on a light ground");
  number("--q", options.q, "Quantile of the blurred image to cut at");
  number("--connectivity", options.connectivity, "4 or 8");
  number("--min-area", options.min_area, "Drop smaller objects");
  spot.add_option("--max-area", options.max_area, "Drop larger objects");
  spot.add_flag("--clear-border", options.clear_border, "Drop objects that touch the border");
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

  SpotRequest request;
  std::string device = "auto";
  int threads = 0;
  CLI::App& spot = *app.add_subcommand("spot", "Find and measure objects, and sample the largest");
  add_spot_options(spot, request);
  spot.add_option("--device", device, "Where to run; auto takes a GPU if there is one")
      ->check(CLI::IsMember({"cpu", "cuda", "auto"}))
      ->capture_default_str();
  spot.add_option("--threads", threads, "Most CPU threads; 0 is all")->capture_default_str();
  bool verbose = false;
  spot.add_flag("-v,--verbose", verbose, "Name each kernel variant that runs");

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
  const Device chosen(device, threads);
  const auto log = [](void* /*unused*/, const char* name) {
    std::cerr << "variant: " << name << '\n';
  };
  if (verbose) check(foveal_context_set_trace(chosen.context(), log, nullptr));
  return run_spot(chosen, request) ? 0 : 1;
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
