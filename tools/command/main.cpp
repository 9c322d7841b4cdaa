// The foveal command: its options, and nothing else.
#include <CLI/CLI.hpp>
#include <iostream>

#include "tools/command/conv.h"
#include "tools/command/label.h"
#include "tools/command/quantile.h"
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

// An option whose value is the place of its name in `names`.
void add_choice(CLI::App& command, const std::string& option, int32_t& field,
                const std::vector<std::string>& names, const std::string& help) {
  std::vector<std::pair<std::string, int32_t>> places;
  places.reserve(names.size());
  for (const std::string& name : names)
    places.emplace_back(name, static_cast<int32_t>(places.size()));
  const CLI::IsMember is_a_name(names);
  command.add_option(option, field, help)
      ->transform(CLI::Transformer(places).description(""))
      ->transform(is_a_name)
      ->type_name("TEXT")
      ->default_str(names[0]);
}

void add_conv_options(CLI::App& conv, ConvRequest& request) {
  foveal_conv_options& options = request.options;
  check(foveal_conv_options_init(&options, sizeof options));
  conv.footer("Example:\n  foveal conv photo.png -o edges --weight sobel.npy --padding same");
  add_files(conv, request.files, "STEM.conv.npy");
  conv.add_option(
          "-w,--weight", request.weight,
          "A .npy of [out, in / groups, kernel...], or [height, width] to filter each channel")
      ->required();
  conv.add_option("--bias", request.bias, "A .npy of [out]");
  conv.add_option("--stride", request.stride, "One number, or one per axis, like 2x1")
      ->capture_default_str();
  conv.add_option("--dilation", request.dilation, "Likewise")->capture_default_str();
  conv.add_option("--padding", request.padding,
                  "Likewise, with 1:2 for before and after; or same, or valid")
      ->capture_default_str();
  add_choice(conv, "--padding-mode", options.padding_mode, {"zeros", "replicate", "reflect"},
             "What the padding holds");
  conv.add_option("--groups", options.groups, "How many groups the channels fall into")
      ->capture_default_str();
  add_choice(conv, "--activation", options.activation, {"none", "relu", "relu6"},
             "Applied after the bias");
  add_choice(conv, "--layout", options.layout, {"channels_first", "channels_last"},
             "Of input and output; a colour picture is always channels last");
}

void add_quantile_options(CLI::App& quantile, QuantileRequest& request) {
  foveal_quantile_options& options = request.options;
  check(foveal_quantile_options_init(&options, sizeof options));
  quantile.footer(
      "Examples:\n  foveal quantile *.png --q 0.01,0.5,0.99\n  foveal quantile frames.npy --q 0.5 "
      "--axis 0 -o median");
  add_files(quantile, request.files, "STEM.quantile.npy, which only --axis writes");
  quantile.add_option("-q,--q", request.q, "Shares from 0 to 1, joined by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->required();
  quantile
      .add_option("--axis", request.axes,
                  "Axes to reduce, joined by commas; without it, all, and the result is printed")
      ->delimiter(',')
      ->allow_extra_args(false);
  add_choice(quantile, "--method", options.method,
             {"linear", "lower", "higher", "nearest", "midpoint"}, "Between two values");
  add_choice(quantile, "--nan-policy", options.nan_policy, {"propagate", "omit", "sanitize"},
             "What NaN does");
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

  ConvRequest conv_request;
  CLI::App& conv = *app.add_subcommand("conv", "Convolve with a filter or a layer's weights");
  add_conv_options(conv, conv_request);
  add_settings(conv, settings);

  QuantileRequest quantile_request;
  CLI::App& quantile =
      *app.add_subcommand("quantile", "Find exact quantiles, of all values or along axes");
  add_quantile_options(quantile, quantile_request);
  add_settings(quantile, settings);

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
  const bool succeeded = spot.parsed()    ? run_spot(chosen, spot_request)
                         : label.parsed() ? run_label(chosen, label_request)
                         : conv.parsed()  ? run_conv(chosen, conv_request)
                                          : run_quantile(chosen, quantile_request);
  return succeeded ? 0 : 1;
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
