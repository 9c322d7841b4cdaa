// Fuzzes the reading of FITS. cfitsio runs in a child process, whose crash must be only a refusal.
#include <pthread.h>

#include <array>
#include <csignal>
#include <cstring>
#include <random>

#include "tests/fuzz/reading.h"

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): the sanitizers' names.
extern "C" [[gnu::weak]] void __sanitizer_set_death_callback(void (*callback)());

// Each input forks, which takes longer the more freed memory is held back.
extern "C" const char* __asan_default_options() { return "quarantine_size_mb=4"; }
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace {

constexpr size_t kCard = 80;
constexpr size_t kValueStart = 10;

constexpr std::array kKeys{"BITPIX", "NAXIS",  "NAXIS1", "NAXIS3",  "BSCALE",  "BZERO",  "BLANK",
                           "ZBLANK", "PCOUNT", "GCOUNT", "ZBITPIX", "ZNAXIS1", "ZTILE1", "ZVAL1"};
constexpr std::array kValues{"0",   "1",   "2",    "3",     "8",          "16",    "32",    "64",
                             "-32", "-64", "-128", "32768", "2147483648", "1E308", "0.125", "T"};

// False if it meets no card with a value.
bool change_a_card(uint8_t* data, size_t size, std::mt19937& random) {
  if (size < kCard) return false;
  size_t at = random() % (size / kCard) * kCard;
  while (at > 0 && data[at + kValueStart - 2] != '=') at -= kCard;
  if (at == 0) return false;
  at -= std::min<size_t>(random() % 16 * kCard, at - kCard);
  std::string card(data + at, data + at + kValueStart - 2);
  if (random() % 4 == 0) card = kKeys[random() % kKeys.size()];
  card.resize(kValueStart - 2, ' ');
  card += std::string("= ") + kValues[random() % kValues.size()];
  card.resize(kCard, ' ');
  std::copy(card.begin(), card.end(), data + at);
  return true;
}

// As in the command, where nothing but the parent hears of the child's end.
void detach_from_the_fuzzer() {
  for (const int signal : {SIGABRT, SIGBUS, SIGFPE, SIGILL, SIGSEGV}) std::signal(signal, SIG_DFL);
  if (__sanitizer_set_death_callback != nullptr) __sanitizer_set_death_callback(nullptr);
}

}  // namespace

// Nearly all of a file is blank padding, and few changes of bytes leave a header that parses.
extern "C" size_t LLVMFuzzerCustomMutator(uint8_t* data, size_t size, size_t most, unsigned seed) {
  std::mt19937 random(seed);
  if (random() % 2 == 0 && change_a_card(data, size, random)) return size;
  constexpr size_t kBlock = 2880;
  if (size <= kBlock || random() % 3 == 0) return LLVMFuzzerMutate(data, size, most);
  const size_t last_block = (size - 1) / kBlock * kBlock;
  LLVMFuzzerMutate(data + last_block, size - last_block, size - last_block);
  return size;
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  [[maybe_unused]] static const int kOnce =
      pthread_atfork(nullptr, nullptr, detach_from_the_fuzzer);
  fuzz::read_as_file(io::read_image, data, size);
  return 0;
}
