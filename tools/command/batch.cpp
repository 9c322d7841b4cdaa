#include "tools/command/batch.h"

#include <unistd.h>

#include <cstdlib>
#include <iostream>

#include "runtime/core/context_options.h"
#include "tools/command/report.h"
#include "tools/support/device.h"

namespace command {
namespace {

constexpr foveal::Choices kDevices{"auto", "cpu", "cuda"};

bool can_erase_lines() {
  const char* terminal = std::getenv("TERM");
  return isatty(STDERR_FILENO) != 0 && (terminal == nullptr || std::string(terminal) != "dumb");
}

// A line on standard error that counts files, if that is a terminal.
class ProgressBar {
 public:
  ProgressBar(size_t total, bool is_wanted)
      : total_(total), is_shown_(is_wanted && total > 1 && can_erase_lines()) {}

  void show(size_t finished) const {
    if (!is_shown_) return;
    constexpr size_t kWidth = 24;
    std::string bar(kWidth * finished / total_, '#');
    bar.resize(kWidth, '-');
    std::cerr << "[" + bar + "] " + std::to_string(finished) + "/" + std::to_string(total_);
  }

  void clear() const {
    if (is_shown_) std::cerr << "\r\x1b[K";
  }

 private:
  size_t total_;
  bool is_shown_;
};

void print_variant(void* /*user_data*/, const char* name) {
  std::cerr << "variant: " << name << '\n';
}

}  // namespace

void Batch::add_options(Options& options) {
  options.add_files(paths_, "PNG, JPEG, TIFF, FITS or .npy files");
  options.add_text("-o,--output", "DIR", folder_, "Folder for the results");
  options.add_flag("--force", "Replace files that foveal did not write for the same input",
                   [this] { is_forced_ = true; });
  options.add_index("--channel", channel_, "Take only this channel");
  options.add("--axes", "LETTERS", "Name the axes, as in TZCYX (default: as the file does)",
              [this](const std::string& text) {
                check_axis_names(text);
                axes_ = text;
              });
  options.add_text("--hdu", "N|NAME", reading_.hdu, "Of FITS, from 0 (default: the first image)");
  options.add_index("--series", reading_.series, "Of a TIFF with several arrays");
  options.add_flag("--ignore-metadata", "Read a TIFF as the stored values of its pages",
                   [this] { reading_.ignores_metadata = true; });
  options.exclude("--ignore-metadata", {"--series"});
  options.add_choice("--device", device_, kDevices, "auto takes a GPU if there is one");
  options.add_field(field_of(&foveal_context_options::threads).helped("Most CPU threads; 0 is all"),
                    threads_);
  options.add_number("--max-elements", reading_.max_elements,
                     "Refuse a file with more pixels x channels x pages", 1, io::kMostElements);
  options.add_flag("-v,--verbose", "Name each file's axes, and each kernel variant that runs",
                   [this] { is_verbose_ = true; });
}

bool Batch::run(Operation& operation, bool is_json) const {
  require_within("--max-elements", reading_.max_elements, 1, io::kMostElements);
  Context context = support::open_device(kDevices.at(device_), threads_);
  Inputs inputs(reading_);
  for (const std::string& path : paths_) inputs.protect(path);
  operation.prepare(context, inputs);
  if (is_verbose_) foveal::check(foveal_context_set_trace(context.get(), print_variant, nullptr));
  defer_signals_while_writing();

  const std::vector<NamedInput> named = name_inputs(paths_);
  Report report(context, is_json);
  const ProgressBar bar(named.size(), !is_verbose_);
  for (size_t index = 0; index < named.size(); ++index) {
    const auto& [path, stem] = named[index];
    bar.show(index);
    try {
      OutputFiles outputs(std::filesystem::path(folder_) / stem, path, inputs, is_forced_);
      Input input(inputs.read(path, operation.wants_classes()), axes_, channel_);
      const Result result = operation.process(context, input, outputs);
      const Published published = outputs.publish();
      // Stems that differ only in case are one on some file systems.
      for (const std::string& output : published.written)
        inputs.protect(output, "a result of " + path);
      bar.clear();
      if (is_verbose_) std::cerr << printable(path) << ": " << describe_axes(input).text << '\n';
      report.add_result(path, input, result, published);
    } catch (const std::exception& error) {
      bar.clear();
      report.add_failure(path, message_of(error));
    }
  }
  return report.finish();
}

}  // namespace command
