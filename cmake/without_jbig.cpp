// Takes the place of the JBIG codec in a static libtiff. That codec would link JBIG-KIT, and so
// put the command under the GPL.
#include <tiffio.h>

// NOLINTNEXTLINE(readability-identifier-naming): libtiff's name.
extern "C" int TIFFInitJBIG(TIFF* /*tiff*/, int /*scheme*/) {
  TIFFError("foveal", "JBIG compression is not supported");
  return 0;
}
