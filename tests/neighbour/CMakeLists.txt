# Another Halide-built library, and a program that uses both: linked in either order, and as a
# module for libraries that are loaded at run time. tests/python/test_linking.py runs them.
set(pipeline squares_cpu.o squares_gpu.o runtime.o)
list(TRANSFORM pipeline PREPEND ${CMAKE_CURRENT_BINARY_DIR}/)
foveal_halide_program(neighbour_generator generate.cpp)
add_custom_command(
  OUTPUT ${pipeline}
  COMMAND neighbour_generator ${CMAKE_CURRENT_BINARY_DIR} ${FOVEAL_HAS_CUDA}
  DEPENDS neighbour_generator
  VERBATIM)
add_custom_target(neighbour_pipeline DEPENDS ${pipeline})

foreach(kind STATIC SHARED)
  string(TOLOWER neighbour_${kind} neighbour)
  add_library(${neighbour} ${kind} neighbour.c ${pipeline})
  add_dependencies(${neighbour} neighbour_pipeline)
  target_link_libraries(${neighbour} PRIVATE foveal_settings Halide::Runtime
                                             Threads::Threads ${CMAKE_DL_LIBS})
endforeach()

add_executable(foveal_before_neighbour program.c)
target_link_libraries(foveal_before_neighbour PRIVATE foveal_settings foveal::foveal neighbour_static)
add_executable(foveal_after_neighbour program.c)
target_link_libraries(foveal_after_neighbour PRIVATE foveal_settings neighbour_static foveal::foveal)
add_library(neighbour_program MODULE program.c)
target_link_libraries(neighbour_program PRIVATE foveal_settings)
set_target_properties(neighbour_shared neighbour_program PROPERTIES
                      LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
