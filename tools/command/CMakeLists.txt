find_package(CLI11 CONFIG REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
find_package(TIFF REQUIRED)

# Files and device tensors, which the benchmarks use too.
add_library(foveal_command_support STATIC
  device.cpp io/jpeg.cpp io/npy.cpp io/png.cpp io/raster.cpp io/tiff.cpp)
target_link_libraries(foveal_command_support PUBLIC foveal_settings
                      PRIVATE JPEG::JPEG PNG::PNG TIFF::TIFF)

add_executable(foveal_command main.cpp output_files.cpp pictures.cpp spot.cpp)
target_link_libraries(foveal_command PRIVATE foveal_command_support foveal::foveal CLI11::CLI11)
set_target_properties(foveal_command PROPERTIES OUTPUT_NAME foveal)
