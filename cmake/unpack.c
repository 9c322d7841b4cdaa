/* What runtime/cuda/packing.h declares. */
#include <lzma.h>

int fvl_unpack(const uint8_t* packed, uint64_t packed_bytes, uint8_t* plain, uint64_t plain_bytes) {
  lzma_stream stream = LZMA_STREAM_INIT;
  lzma_ret status = lzma_alone_decoder(&stream, UINT64_MAX);
  if (status != LZMA_OK) return (int)status;
  stream.next_in = packed;
  stream.avail_in = packed_bytes;
  stream.next_out = plain;
  stream.avail_out = plain_bytes;
  status = lzma_code(&stream, LZMA_FINISH);
  lzma_end(&stream);
  if (status != LZMA_STREAM_END && status != LZMA_OK) return (int)status;
  return stream.avail_out == 0 ? LZMA_OK : LZMA_DATA_ERROR;
}
