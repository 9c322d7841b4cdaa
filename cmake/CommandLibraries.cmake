# Checks for the libraries that the command needs. Where it can, it defines the targets of JPEG, PNG,
# TIFF and ZLIB as static archives, which find_package then leaves alone, and lists those in
# FOVEAL_CODEC_ARCHIVES.

set(headers CLI/CLI.hpp jpeglib.h png.h tiffio.h nlohmann/json.hpp)
set(packages libcli11-dev libjpeg-dev libpng-dev libtiff-dev nlohmann-json3-dev)
set(missing)
foreach(header package IN ZIP_LISTS headers packages)
  find_file(FOVEAL_${package}_HEADER ${header})
  mark_as_advanced(FOVEAL_${package}_HEADER)
  if(NOT FOVEAL_${package}_HEADER)
    string(APPEND missing " ${package}")
  endif()
endforeach()
if(missing)
  set(option -DFOVEAL_COMMAND=OFF)
  if(SKBUILD)
    set(option "-C cmake.define.FOVEAL_COMMAND=OFF")
  endif()
  message(FATAL_ERROR " The foveal command needs libraries that are missing. On Debian or Ubuntu:\n"
                      "     apt-get install${missing}\n To build without the command, add ${option}")
endif()

function(foveal_use_static_codecs)
  # In link order. Which of those between tiff and jpeg it needs depends on how libtiff was built.
  set(archives)
  foreach(name tiff Lerc webp sharpyuv zstd lzma deflate jpeg png z)
    unset(archive)
    find_library(archive lib${name}.a NO_CACHE)
    if(archive)
      list(APPEND archives ${archive})
    endif()
  endforeach()
  set(without_jbig ${CMAKE_CURRENT_LIST_DIR}/without_jbig.cpp)
  try_compile(links SOURCES ${without_jbig} SOURCE_FROM_CONTENT main.cpp [[
    #include <cstdio>
    #include <jpeglib.h>
    #include <png.h>
    #include <tiffio.h>
    int main() { return !TIFFOpen("", "r") + !jpeg_std_error(0) + !png_create_read_struct(0, 0, 0, 0); }
  ]] LINK_LIBRARIES ${archives} Threads::Threads NO_CACHE)
  if(NOT links)
    message(NOTICE "foveal: libjpeg, libpng and libtiff do not link statically here, so the command "
                   "needs their shared libraries")
    return()
  endif()

  add_library(foveal_without_jbig OBJECT ${without_jbig})
  foreach(codec JPEG PNG TIFF ZLIB)
    add_library(${codec}::${codec} INTERFACE IMPORTED)
    target_link_libraries(${codec}::${codec} INTERFACE $<TARGET_OBJECTS:foveal_without_jbig>
                                                       ${archives} Threads::Threads)
    add_dependencies(${codec}::${codec} foveal_without_jbig)
  endforeach()
  set(FOVEAL_CODEC_ARCHIVES ${archives} PARENT_SCOPE)
endfunction()

if(FOVEAL_STATIC_CODECS)
  foveal_use_static_codecs()
endif()
