# What a wheel holds for its version of Python.

set_target_properties(_core PROPERTIES INSTALL_RPATH $ORIGIN)
install(TARGETS _core DESTINATION foveal)
add_dependencies(foveal_wheel _core)
if(NOT FOVEAL_STUB)
  set(FOVEAL_STUB ${PROJECT_BINARY_DIR}/python/foveal/_core.pyi)
  add_dependencies(foveal_wheel _core_stub)
endif()
install(FILES ${FOVEAL_STUB} DESTINATION foveal)

# robin-map comes with its licence only at the top of its headers.
get_target_property(bindings _core SOURCE_DIR)
get_directory_property(nanobind DIRECTORY ${bindings} DEFINITION nanobind_ROOT)
file(GLOB licence ${nanobind}/../../nanobind-*.dist-info/licenses/LICENSE)
set(notices ${SKBUILD_METADATA_DIR}/licenses/third-party)
install(FILES "${licence}" DESTINATION ${notices} RENAME nanobind.txt)
install(FILES ${nanobind}/../ext/robin_map/include/tsl/robin_growth_policy.h DESTINATION ${notices}
        RENAME robin-map.txt)
