add_executable(foveal_runner main.cpp)
target_link_libraries(foveal_runner PRIVATE foveal_settings foveal::foveal)

set(holder foveal_runner)
if(FOVEAL_WHEEL)
  set(holder foveal_shared)
else()
  # Candidates are shared objects that call the runtime hooks, and any extern stage.
  target_link_options(foveal_runner PRIVATE LINKER:--export-dynamic-symbol=fvl_halide_*
                      LINKER:--export-dynamic-symbol=fvl_stage_*)
endif()

add_library(foveal_runner_objects OBJECT ceilings.cpp runner.cpp)
target_link_libraries(foveal_runner_objects PUBLIC foveal_shapes foveal_support)
set_source_files_properties(ceilings.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)
target_link_libraries(${holder} PRIVATE foveal_runner_objects foveal_shapes)
