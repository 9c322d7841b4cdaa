# A user's project: three operations at fixed shapes, for the target in KERNEL_TARGET.
cmake_minimum_required(VERSION 3.24)
project(embedded LANGUAGES C)
find_package(foveal REQUIRED)

set(KERNEL_TARGET host CACHE STRING "host, cuda or arm64")
foveal_add_kernel(layer OP conv TARGET ${KERNEL_TARGET} TUNED table.txt
  SHAPE in=48 out=96 size=40x40 kernel=3 padding=1 layout=channels_last activation=relu)
foveal_add_kernel(median OP quantile TARGET ${KERNEL_TARGET} SHAPE rows=3 length=70001)
foveal_add_kernel(glance OP foveate TARGET ${KERNEL_TARGET}
  SHAPE channels=3 size=80x96 levels=4 patch=32)
foveal_add_kernel(stare OP foveate TARGET ${KERNEL_TARGET}
  SHAPE channels=3 size=80x96 levels=4 patch=32 kind=laplacian)

add_executable(only_conv program.c)
target_link_libraries(only_conv PRIVATE layer)
add_executable(all_three program.c)
target_link_libraries(all_three PRIVATE layer median glance stare)
target_compile_definitions(all_three PRIVATE ALL_THREE)
foreach(program only_conv all_three)
  target_compile_options(${program} PRIVATE -std=c99 -Wall -Wextra -Werror)
  if(KERNEL_TARGET STREQUAL "cuda")
    target_compile_definitions(${program} PRIVATE ON_CUDA)
  endif()
endforeach()
