#include "tools/command/batch.h"

#include <iostream>

#include "tools/command/progress_bar.h"
#include "tools/command/report.h"
#include "tools/command/stems.h"

namespace command {
namespace {

std::vector<std::string> device_choices() { return {"auto", "cpu", "cuda"}; }

void print_variant(void* /*user_data*/, const char* name) {
  std::cerr << "variant: " << name << '\n';
}

}  // namespace

void Batch::add_options(Options& options) {
  options.add_files(paths_, "PNG, JPEG, TIFF or .npy files");
  options.add_text("-o,--output", "DIR", folder_, "Folder for the results");
  options.add_choice("--device", device_, device_choices(), "auto takes a GPU if there is one");
  options.add_number("--threads", threads_, "Most CPU threads; 0 is all");
  options.add_number("--max-elements", max_elements_,
                     "Refuse a file with more pixels x channels x pages");
  options.add_flag("-v,--verbose", "Name each kernel variant that runs",
                   [this] { is_verbose_ = true; });
}

bool Batch::run(Operation& operation, bool is_json) const {
  if (max_elements_ < 1 || max_elements_ > INT32_MAX) {
    throw std::runtime_error("--max-elements is " + std::to_string(max_elements_) +
                             ", but must be from 1 to 2147483647");
  }
  const Device device(device_choices().at(device_), threads_);
  Inputs inputs(max_elements_);
  for (const std::string& path : paths_) inputs.protect(path);
  operation.prepare(device, inputs);
  if (is_verbose_) check(foveal_context_set_trace(device.context(), print_variant, nullptr));
  defer_signals_while_writing();

  const std::vector<NamedInput> named = name_inputs(paths_);
  Report report(device, is_json);
  const ProgressBar bar(named.size(), !is_verbose_);
  for (size_t index = 0; index < named.size(); ++index) {
    const auto& [path, stem] = named[index];
    bar.show(index);
    try {
      OutputFiles outputs(std::filesystem::path(folder_) / stem, inputs);
      const Result result =
          operation.process(device, inputs.read(path, operation.wants_palette_indices()), outputs);
      const std::vector<std::string> written = outputs.publish();
      // Stems that differ only in case are one on some file systems.
      for (const std::string& output : written) inputs.protect(output, "a result of " + path);
      bar.clear();
      report.add_result(path, result, written);
    } catch (const std::exception& error) {
      bar.clear();
      report.add_failure(path, message_of(error));
    }
  }
  return report.finish();
}

}  // namespace command
