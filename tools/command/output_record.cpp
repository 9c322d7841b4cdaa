#include "tools/command/output_record.h"

#include <fstream>
#include <nlohmann/json.hpp>

#include "tools/command/io/files.h"

namespace command {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(WrittenFile, input, relative_input, result, checksum)

OutputRecord read_record(const std::string& path) {
  try {
    auto record = nlohmann::json::parse(std::ifstream(path)).get<OutputRecord>();
    for (const auto& [suffix, file] : record) {
      // It could name a file elsewhere.
      if (suffix.find('/') != std::string::npos) return {};
    }
    return record;
  } catch (const nlohmann::json::exception&) {
    return {};
  }
}

void write_record(const std::string& path, const OutputRecord& record) {
  io::write_text(path, nlohmann::json(record).dump(1) + "\n");
}

}  // namespace command
