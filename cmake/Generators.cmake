# foveal_generator(OP) defines the program OP_generator, which holds all of that operation's kernels.
include_guard(GLOBAL)

# What every generator links. It owns the precompiled Halide.h, whose parsing would otherwise be
# most of each file's time.
file(GLOB shared_generator_sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/generators/common/*.cpp
     ${PROJECT_SOURCE_DIR}/schedules/common/*.cpp ${PROJECT_SOURCE_DIR}/schedules/passes/*.cpp)
add_library(foveal_generator_common OBJECT ${shared_generator_sources})
target_link_libraries(foveal_generator_common PUBLIC Halide::Halide foveal_settings)
# A generator's time goes into libHalide, so optimising it only slows the build.
target_compile_options(foveal_generator_common PUBLIC -O0)
target_precompile_headers(foveal_generator_common PRIVATE <Halide.h>)
set_target_properties(foveal_generator_common PROPERTIES FOVEAL_UNSANITIZED ON)

# A program that links Halide's compiler. The header serves only code with the flags that it was
# compiled with, so these take -fPIC as the library does, and not -fPIE.
function(foveal_halide_program name)
  add_executable(${name} ${ARGN})
  # It shares libHalide's C++ runtime, even in a build that otherwise links that statically.
  target_link_libraries(${name} PRIVATE foveal_generator_common -l:libstdc++.so.6)
  target_precompile_headers(${name} REUSE_FROM foveal_generator_common)
  target_compile_options(${name} PRIVATE ${CMAKE_CXX_COMPILE_OPTIONS_PIC})
  set_target_properties(${name} PROPERTIES FOVEAL_UNSANITIZED ON)
endfunction()

function(foveal_generator op)
  file(GLOB sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/generators/${op}/*.cpp
       ${PROJECT_SOURCE_DIR}/schedules/${op}/*.cpp)
  foveal_halide_program(${op}_generator ${sources})
  target_link_libraries(${op}_generator PRIVATE Halide::Generator)
  set_target_properties(${op}_generator PROPERTIES RUNTIME_OUTPUT_DIRECTORY
                                                   ${PROJECT_BINARY_DIR}/generators)
endfunction()
