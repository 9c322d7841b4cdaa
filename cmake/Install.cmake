# The header, the libraries, find_package(foveal), and the sources that foveal_add_kernel compiles.
include(CMakePackageConfigHelpers)
include(GNUInstallDirs)

set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/foveal)
set(source_dir ${CMAKE_INSTALL_DATADIR}/foveal)

set_target_properties(foveal_shared PROPERTIES EXPORT_NAME shared)
install(TARGETS foveal foveal_shared EXPORT foveal INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY runtime/include/ TYPE INCLUDE)
if(FOVEAL_COMMAND)
  install(TARGETS foveal_command)
endif()

install(EXPORT foveal NAMESPACE foveal:: FILE fovealTargets.cmake DESTINATION ${package_dir})
configure_package_config_file(cmake/fovealConfig.cmake.in fovealConfig.cmake
                              INSTALL_DESTINATION ${package_dir} PATH_VARS source_dir)
write_basic_package_version_file(fovealConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/fovealConfig.cmake ${PROJECT_BINARY_DIR}/fovealConfigVersion.cmake
              cmake/AddKernel.cmake DESTINATION ${package_dir})

install(DIRECTORY generators schedules DESTINATION ${source_dir})
install(DIRECTORY runtime/embedded runtime/include DESTINATION ${source_dir}/runtime)
install(FILES runtime/halide/checks.inc DESTINATION ${source_dir}/runtime/halide)
install(DIRECTORY tools/kernels DESTINATION ${source_dir}/tools PATTERN __pycache__ EXCLUDE)
install(FILES LICENSE DESTINATION ${source_dir})
