# Builds the package in python/foveal of the build folder. As a project of its own, given the
# install prefix FOVEAL_PREFIX, it builds it for another Python with no need for Halide.
get_filename_component(root ../../.. ABSOLUTE)
set(header ${root}/runtime/include/foveal/foveal.h)
if(NOT TARGET foveal)
  cmake_minimum_required(VERSION 3.24)
  project(foveal_python LANGUAGES CXX)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  add_library(foveal::foveal SHARED IMPORTED)
  set_target_properties(foveal::foveal PROPERTIES
                        IMPORTED_LOCATION ${FOVEAL_PREFIX}/lib/libfoveal.so.0
                        INTERFACE_INCLUDE_DIRECTORIES ${FOVEAL_PREFIX}/include)
  set(header ${FOVEAL_PREFIX}/include/foveal/foveal.h)
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

# interface.h lists what C++ cannot find for itself: the names in the header and the tables.
file(READ ${header} text)
string(REGEX MATCHALL "foveal_status[ \n]+foveal_[a-z0-9_]+\\([^()]*\\)" declarations "${text}")
list(FILTER declarations INCLUDE REGEX "foveal_tensor|_destroy\\(")
list(TRANSFORM declarations REPLACE "[^(,]*[ *]([a-z0-9_]+)(\\[[0-9]*\\])?([,)])" "\"\\1\"\\3")
list(TRANSFORM declarations REPLACE "foveal_status[ \n]+foveal_([a-z0-9_]+)\\(" "ROW(\\1,")
list(JOIN declarations " " functions)

file(GLOB table_files CONFIGURE_DEPENDS ${root}/runtime/core/types.h ${root}/runtime/ops/*/options.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${header} ${table_files})
foreach(file IN LISTS table_files)
  string(APPEND table_includes "#include \"${file}\"\n")
  file(READ ${file} text)
  string(REGEX MATCHALL "struct Fields<foveal_[a-z0-9_]+>" found "${text}")
  string(REGEX REPLACE "struct Fields<foveal_([a-z0-9_]+)>;?" "ROW(\\1) " found "${found}")
  string(APPEND tables "${found}")
  string(REGEX MATCHALL "constexpr Types k[A-Za-z0-9]+" found "${text}")
  list(TRANSFORM found REPLACE "constexpr Types k" "")
  foreach(constant IN LISTS found)
    string(REGEX REPLACE "([a-z0-9])([A-Z])" "\\1_\\2" name ${constant})
    string(TOLOWER ${name} name)
    string(APPEND type_lists "ROW(${name}, k${constant}) ")
  endforeach()
endforeach()
file(CONFIGURE OUTPUT interface.h CONTENT [[
@table_includes@
#define FOVEAL_FUNCTIONS(ROW) @functions@
#define FOVEAL_TABLES(ROW) @tables@
#define FOVEAL_TYPE_LISTS(ROW) @type_lists@
]])

set(package ${PROJECT_BINARY_DIR}/python/foveal)
nanobind_add_module(_core NOMINSIZE NB_STATIC STABLE_ABI NB_DOMAIN foveal NB_SUPPRESS_WARNINGS
                    module.cpp context.cpp gpu.cpp table.cpp tensor.cpp)
target_include_directories(_core PRIVATE ${root} ${CMAKE_CURRENT_BINARY_DIR})
target_link_libraries(_core PRIVATE foveal::foveal ${CMAKE_DL_LIBS} $<TARGET_NAME_IF_EXISTS:foveal_settings>)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})
# Imported outside its package, so that the build needs no NumPy.
nanobind_add_stub(_core_stub MODULE _core OUTPUT ${package}/_core.pyi PYTHON_PATH ${package} DEPENDS _core)

file(MAKE_DIRECTORY ${package})
file(GLOB entries ${package}/*)
foreach(entry IN LISTS entries)
  if(IS_SYMLINK ${entry}) # Its source may be gone.
    file(REMOVE ${entry})
  endif()
endforeach()
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/foveal foveal/*.py foveal/py.typed foveal/dask foveal/torch)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/foveal/${module} ${package}/${module} SYMBOLIC)
endforeach()
