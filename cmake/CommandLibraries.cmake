# Finds the libraries that the command needs. The target foveal_codecs has those of image files, and
# FOVEAL_CODEC_ARCHIVES names the ones that it links statically.

set(define -D)
if(SKBUILD)
  set(define "-C cmake.define.")
endif()
message(STATUS "foveal: the command, which ${define}FOVEAL_COMMAND=OFF leaves out, needs what "
               "`apt-get install libcfitsio-dev libcli11-dev libjpeg-dev libpng-dev libpugixml-dev "
               "libtiff-dev libwebp-dev libzstd-dev nlohmann-json3-dev pkg-config` installs")

find_package(CLI11 CONFIG REQUIRED)
find_package(nlohmann_json 3.9 CONFIG REQUIRED)

add_library(foveal_codecs INTERFACE)
find_package(PkgConfig REQUIRED)
if(FOVEAL_STATIC_CODECS)
  pkg_check_modules(codecs REQUIRED libtiff-4 libjpeg libpng cfitsio pugixml zlib)
  set(FOVEAL_CODEC_ARCHIVES ${codecs_STATIC_LIBRARIES})
  # The first three have stand-ins, and the C and C++ runtimes stay shared.
  list(REMOVE_ITEM FOVEAL_CODEC_ARCHIVES jbig curl bz2 m pthread stdc++)
  list(TRANSFORM FOVEAL_CODEC_ARCHIVES REPLACE ".+" "-l:lib\\0.a" OUTPUT_VARIABLE archives)

  add_library(foveal_stand_ins OBJECT ${CMAKE_CURRENT_LIST_DIR}/without_jbig.cpp
                                     ${CMAKE_CURRENT_LIST_DIR}/without_fits_drivers.cpp)
  target_include_directories(foveal_stand_ins SYSTEM PUBLIC ${codecs_INCLUDE_DIRS})
  target_link_directories(foveal_codecs INTERFACE ${codecs_STATIC_LIBRARY_DIRS})
  target_link_libraries(foveal_codecs INTERFACE
    foveal_stand_ins $<TARGET_OBJECTS:foveal_stand_ins> ${archives} Threads::Threads)
else()
  foreach(codec JPEG PNG TIFF ZLIB)
    find_package(${codec} REQUIRED)
    target_link_libraries(foveal_codecs INTERFACE ${codec}::${codec})
  endforeach()
  pkg_check_modules(codecs REQUIRED IMPORTED_TARGET cfitsio pugixml)
  target_link_libraries(foveal_codecs INTERFACE PkgConfig::codecs)
endif()
