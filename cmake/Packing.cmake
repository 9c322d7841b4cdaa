# Gives the library liblzma's decoder, as one object whose symbols are local. So a static program
# names no further library, and may link another liblzma.
find_path(FOVEAL_LZMA_INCLUDE lzma.h REQUIRED)
find_library(FOVEAL_LZMA_ARCHIVE liblzma.a REQUIRED)

set(unpack ${PROJECT_BINARY_DIR}/kernels/fvl_unpack.o)
add_custom_command(
  OUTPUT ${unpack}
  COMMAND ${CMAKE_C_COMPILER} -O2 -fPIC -fvisibility=hidden -idirafter ${FOVEAL_LZMA_INCLUDE} -r -nostdlib
          -Wl,--gc-sections,-u,fvl_unpack ${CMAKE_CURRENT_LIST_DIR}/unpack.c ${FOVEAL_LZMA_ARCHIVE} -o ${unpack}
  COMMAND ${CMAKE_OBJCOPY} --keep-global-symbol=fvl_unpack --strip-unneeded ${unpack}
  DEPENDS ${CMAKE_CURRENT_LIST_DIR}/unpack.c
  VERBATIM)
foveal_add_generated(core ${unpack})
target_sources(foveal_fronts PRIVATE ${unpack})
set_property(SOURCE cuda/module.cpp APPEND PROPERTY COMPILE_DEFINITIONS FOVEAL_PACKS_GPU_CODE)
