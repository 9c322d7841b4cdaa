# Builds the package in python/foveal of the build folder. As a project of its own, given the
# install prefix FOVEAL_PREFIX, it builds it for another Python with no need for Halide.
if(NOT TARGET foveal)
  cmake_minimum_required(VERSION 3.24)
  project(foveal_python LANGUAGES CXX)
  find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
  add_library(foveal::foveal SHARED IMPORTED)
  set_target_properties(foveal::foveal PROPERTIES
                        IMPORTED_LOCATION ${FOVEAL_PREFIX}/lib/libfoveal.so.0
                        INTERFACE_INCLUDE_DIRECTORIES ${FOVEAL_PREFIX}/include)
endif()

execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)

set(package ${PROJECT_BINARY_DIR}/python/foveal)
nanobind_add_module(_core NB_STATIC NB_DOMAIN foveal NB_SUPPRESS_WARNINGS
  context.cpp conv.cpp foveation.cpp label.cpp module.cpp quantile.cpp spot.cpp tensor.cpp)
target_link_libraries(_core PRIVATE foveal::foveal $<TARGET_NAME_IF_EXISTS:foveal_settings>)
target_link_options(_core PRIVATE LINKER:--exclude-libs,ALL)
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package})

file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/foveal foveal/*.py* foveal/dask)
foreach(module IN LISTS modules)
  file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/foveal/${module} ${package}/${module} SYMBOLIC)
endforeach()
