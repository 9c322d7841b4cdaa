# What a wheel holds for every version of Python: the library, the command and the tuner.

install(TARGETS foveal_shared DESTINATION foveal)
add_custom_target(foveal_wheel DEPENDS foveal_shared)
if(FOVEAL_COMMAND)
  set(tuning foveal/_tuning)
  set_target_properties(foveal_command PROPERTIES INSTALL_RPATH $ORIGIN)
  # A tuning's folder has the library beside it.
  set_target_properties(foveal_runner PROPERTIES INSTALL_RPATH "$ORIGIN/../..;$ORIGIN")
  install(TARGETS foveal_command DESTINATION foveal)
  install(TARGETS foveal_runner foveal_describe DESTINATION ${tuning}/bin)
  install(DIRECTORY generators schedules DESTINATION ${tuning} PATTERN __pycache__ EXCLUDE)
  install(FILES runtime/include/foveal/foveal.h DESTINATION ${tuning}/runtime/include/foveal)
  install(DIRECTORY tools/kernels tools/tuner DESTINATION ${tuning}/tools
          PATTERN __pycache__ EXCLUDE PATTERN runner EXCLUDE)
  add_dependencies(foveal_wheel foveal_command foveal_runner foveal_describe)
endif()

if(SKBUILD)
  include(cmake/wheel/Extension.cmake)
  install(DIRECTORY ${FOVEAL_NOTICE_DIR} DESTINATION ${SKBUILD_METADATA_DIR}/licenses)
else()
  install(DIRECTORY ${FOVEAL_NOTICE_DIR} DESTINATION .)
endif()
