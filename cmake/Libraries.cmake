# The libraries that ship: the whole as static and as shared, and a static one per part.

add_library(foveal_runtime_settings INTERFACE)
target_link_libraries(foveal_runtime_settings INTERFACE foveal_settings Halide::Runtime)
target_compile_options(foveal_runtime_settings INTERFACE -ffunction-sections -fdata-sections)

function(foveal_library target kind public_name)
  add_library(${target} ${kind})
  target_include_directories(${target} INTERFACE
                             $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/runtime/include>)
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${public_name} LINKER_LANGUAGE CXX
                        ARCHIVE_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib
                        LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
  set_property(GLOBAL APPEND PROPERTY FOVEAL_LIBRARIES ${target})
  if(kind STREQUAL "STATIC")
    # A project that enables only C does not know the C++ runtime.
    target_link_libraries(${target} PRIVATE "$<$<NOT:$<LINK_LANGUAGE:CXX>>:stdc++;m>"
                                            Threads::Threads ${CMAKE_DL_LIBS})
  endif()
endfunction()

# foveal_part(<name> [NEEDS <part>...] FOLDERS <folder>...)
function(foveal_part name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "NEEDS;FOLDERS")
  list(TRANSFORM arg_FOLDERS APPEND /*.cpp)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} ${arg_FOLDERS})
  if(FOVEAL_HAS_CUDA)
    list(FILTER sources EXCLUDE REGEX "without_cuda")
  else()
    list(FILTER sources EXCLUDE REGEX "(^|/)cuda")
  endif()
  set(part foveal_${name})
  add_library(${part}_objects OBJECT ${sources})
  add_dependencies(${part}_objects foveal_signatures)
  target_link_libraries(${part}_objects PRIVATE foveal_runtime_settings)
  foveal_library(${part} STATIC ${name})
  add_library(foveal::${name} ALIAS ${part})
  list(TRANSFORM arg_NEEDS PREPEND foveal_)
  target_link_libraries(${part} PUBLIC ${arg_NEEDS})
  foreach(library ${part} foveal foveal_fronts)
    target_sources(${library} PRIVATE $<TARGET_OBJECTS:${part}_objects>)
  endforeach()
endfunction()

foveal_library(foveal STATIC foveal)
add_library(foveal_fronts STATIC) # Without the kernels, for foveal_describe.

set(exports "foveal_*;")
if(FOVEAL_WHEEL) # It holds the tuner's runner, whose candidates call the hooks and the stages.
  string(APPEND exports " fvl_run_candidates; fvl_halide_*; fvl_stage_*;")
endif()
file(CONFIGURE OUTPUT exports.map CONTENT "{ global: ${exports} local: *; };\n")
file(CONFIGURE OUTPUT empty.cpp CONTENT "")
foveal_library(foveal_shared SHARED shared)
add_library(foveal::shared ALIAS foveal_shared)
target_sources(foveal_shared PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/empty.cpp)
target_link_libraries(foveal_shared PRIVATE $<LINK_LIBRARY:WHOLE_ARCHIVE,foveal>)
# With nodelete, a dlclose cannot unmap the code that a live context's workers are running.
target_link_options(foveal_shared PRIVATE LINKER:--gc-sections LINKER:-z,nodelete
                    LINKER:--version-script=${CMAKE_CURRENT_BINARY_DIR}/exports.map)
if(NOT FOVEAL_SANITIZERS) # Their runtimes come with the program.
  target_link_options(foveal_shared PRIVATE LINKER:--no-undefined
                      $<$<CONFIG:Release>:LINKER:--strip-all>)
endif()

if(FOVEAL_WHEEL)
  # The extension and the command share one copy of the kernels. Its name keeps the loader from
  # taking another version's libfoveal.so.0 for it.
  add_library(foveal::foveal ALIAS foveal_shared)
  set_target_properties(foveal_shared PROPERTIES OUTPUT_NAME foveal_python)
  target_link_options(foveal_shared PRIVATE LINKER:-Bsymbolic)
else()
  add_library(foveal::foveal ALIAS foveal)
  set_target_properties(foveal_shared PROPERTIES OUTPUT_NAME foveal SOVERSION 0)
endif()
