// Takes the place of what a static cfitsio needs to open URLs and packed files by name. The command
// gives it only bytes in memory, so it carries neither curl, nor bzip2, nor gzip's GPL code for .Z.
#include <fitsio.h>

// NOLINTBEGIN(readability-identifier-naming): those libraries' names.
extern "C" {

constexpr int kCurlFailedInit = 2;
constexpr int kBzipConfigError = -9;

int curl_global_init() { return kCurlFailedInit; }
void curl_global_cleanup() {}
void* curl_easy_init() { return nullptr; }
int curl_easy_setopt() { return kCurlFailedInit; }
int curl_easy_perform() { return kCurlFailedInit; }
void curl_easy_cleanup() {}

void* BZ2_bzReadOpen(int* error) {
  *error = kBzipConfigError;
  return nullptr;
}
int BZ2_bzRead(int* error) {
  *error = kBzipConfigError;
  return 0;
}
void BZ2_bzReadClose() {}

int zuncompress2mem(char* /*name*/, FILE* /*file*/, char** /*buffer*/, size_t* /*capacity*/,
                    void* (* /*grow*/)(void*, size_t), size_t* /*size*/, int* status) {
  return *status = DATA_DECOMPRESSION_ERR;
}
}
// NOLINTEND(readability-identifier-naming)
