# A wheel around FOVEAL_PARTS, the prefix of a build with FOVEAL_WHEEL. Only the extension is
# compiled. A cross-compiled one cannot be imported, and takes its stubs from the file FOVEAL_STUB.
cmake_minimum_required(VERSION 3.28)
project(foveal LANGUAGES CXX)

get_filename_component(root ../.. ABSOLUTE)
find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module ${SKBUILD_SABI_COMPONENT})
add_library(foveal SHARED IMPORTED)
set_target_properties(foveal PROPERTIES IMPORTED_LOCATION ${FOVEAL_PARTS}/foveal/libfoveal_python.so
                      INTERFACE_INCLUDE_DIRECTORIES ${root}/runtime/include)
add_library(foveal::foveal ALIAS foveal)
add_subdirectory(${root}/runtime/bindings/python bindings)

add_custom_target(foveal_wheel)
include(Extension.cmake)
install(DIRECTORY ${FOVEAL_PARTS}/foveal DESTINATION . USE_SOURCE_PERMISSIONS)
install(DIRECTORY ${FOVEAL_PARTS}/third-party DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
