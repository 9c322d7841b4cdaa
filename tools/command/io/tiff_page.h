// Decodes one page of a TIFF file.
#pragma once

#include "tools/command/io/files.h"
#include "tools/command/io/tiff_file.h"

namespace io {

// The current one, of `pages` that share the limit on elements.
Raster read_page(const Tiff& tiff, int64_t pages, const ReadOptions& options);

}  // namespace io
