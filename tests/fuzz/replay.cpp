// Stands in for libFuzzer's main: gives each file on the command line to the target.
#include <cstdint>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <vector>

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size);

int main(int count, char** arguments) {
  for (int index = 1; index < count; ++index) {
    std::printf("%s\n", arguments[index]);
    std::fflush(stdout);  // The last name is the one that crashed.
    std::ifstream file(arguments[index], std::ios::binary);
    if (!file) return 1;
    const std::vector<uint8_t> bytes(std::istreambuf_iterator<char>(file), {});
    LLVMFuzzerTestOneInput(bytes.data(), bytes.size());
  }
  return 0;
}
