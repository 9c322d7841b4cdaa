add_executable(foveal_runner ceilings.cpp main.cpp)
target_link_libraries(foveal_runner PRIVATE foveal_shapes foveal_support foveal::foveal ${CMAKE_DL_LIBS})

set_source_files_properties(ceilings.cpp PROPERTIES COMPILE_OPTIONS -ffp-contract=fast)

# Candidates are shared objects that call the runtime hooks, and any extern stage.
target_link_options(foveal_runner PRIVATE LINKER:--export-dynamic-symbol=fvl_halide_*
                    LINKER:--export-dynamic-symbol=fvl_stage_*)
