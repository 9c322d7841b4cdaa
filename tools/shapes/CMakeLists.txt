add_library(foveal_shapes OBJECT words.cpp workload.cpp)
target_link_libraries(foveal_shapes PUBLIC foveal_settings)

# It brings its own devices and dispatch tables, so it needs no compiled kernel.
add_executable(foveal_describe describe.cpp)
target_link_libraries(foveal_describe PRIVATE foveal_shapes foveal_fronts foveal_runtime_settings
                                              Threads::Threads ${CMAKE_DL_LIBS})
target_compile_options(foveal_describe PRIVATE ${FOVEAL_COLD_FLAGS})
add_dependencies(foveal_describe foveal_signatures)
