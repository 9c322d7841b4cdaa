#include "tools/command/report.h"

#include <iostream>

namespace command {

Report::Report(const Context& context, bool is_json) : is_json_(is_json) {
  const Result device = describe_device(context);
  nest(document_, "/device", device.fields);
  if (!is_json_) std::cout << "device: " << device.text << '\n' << std::flush;
}

void Report::add_record(const Json& record) {
  if (is_json_) nest(document_, "/files/" + std::to_string(done_ + failed_), record);
}

void Report::add_result(const std::string& path, const Input& input, const Result& result,
                        const Published& outputs) {
  add_record({{"/input", path}, {"/outputs", outputs.written}});
  if (!outputs.removed.empty()) add_record({{"/removed", outputs.removed}});
  add_record(describe_axes(input).fields);
  add_record(result.fields);
  ++done_;
  if (is_json_) return;
  std::cout << printable(path) << ": " << result.text << '\n';
  for (const std::string& file : outputs.written) std::cout << "  " << printable(file) << '\n';
  for (const std::string& file : outputs.removed)
    std::cout << "  removed the stale " << printable(file) << '\n';
  std::cout.flush();
}

void Report::add_failure(const std::string& path, const std::string& message) {
  add_record({{"/input", path}, {"/error", message}});
  ++failed_;
  print_error(path + ": " + message);
}

bool Report::finish() {
  if (is_json_) {
    nest(document_, "", {{"/done", done_}, {"/failed", failed_}});
    print_json(document_);
  } else if (done_ + failed_ > 1) {
    std::cout << done_ + failed_ << " files: " << done_ << " done, " << failed_ << " failed\n";
  }
  return failed_ == 0;
}

Result describe_device(const Context& context) {
  const std::string type = context.device().type == FOVEAL_CPU ? "cpu" : "cuda";
  const std::string name = context.device_name();
  return {type + " (" + name + ")", {{"/type", type}, {"/name", name}}};
}

Result describe_axes(const Input& input) {
  Json fields{{"/format", input.format()}, {"/axes", std::vector<int64_t>()}};
  std::vector<std::string> parts;
  for (const auto& [letter, size, use] : input.axes()) {
    const std::string name(1, letter);
    nest(fields, "/axes/" + std::to_string(parts.size()),
         {{"/name", name}, {"/size", size}, {"/use", use}});
    parts.push_back(joined(std::array{name, std::to_string(size), "(" + use + ")"}, " "));
  }
  return {input.format() + "; axes " + joined(parts, ", "), fields};
}

std::string message_of(const std::exception& error) {
  if (dynamic_cast<const std::bad_alloc*>(&error) != nullptr) return "out of memory";
  std::string message = error.what();
  // The name of the C function means nothing to someone at a shell.
  if (dynamic_cast<const foveal::Error*>(&error) != nullptr && message.rfind("foveal_", 0) == 0)
    message.erase(0, message.find(": ") + 2);
  return message;
}

void print_error(const std::string& message) {
  std::cerr << "foveal: " + printable(message) + "\n";
}

}  // namespace command
