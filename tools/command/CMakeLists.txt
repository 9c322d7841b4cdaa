# The benchmarks and the fuzzers read files too.
add_library(foveal_files STATIC
  io/bytes.cpp io/child_process.cpp io/files.cpp io/fits.cpp io/fits_hdu.cpp io/jpeg.cpp
  io/missing.cpp io/npy.cpp io/png.cpp io/raster.cpp io/samples.cpp io/tiff_arrays.cpp
  io/tiff_directories.cpp io/tiff_file.cpp io/tiff_imagej.cpp io/tiff_ome.cpp io/tiff_page.cpp
  io/tiff_pictures.cpp io/tiff_read.cpp io/tiff_tifffile.cpp io/tiff_tiles.cpp io/tiff_write.cpp)
target_link_libraries(foveal_files
  PUBLIC foveal_settings PRIVATE foveal_codecs nlohmann_json::nlohmann_json)

add_executable(foveal_command
  batch.cpp conv.cpp filters.cpp findings.cpp foveate.cpp images.cpp input.cpp inputs.cpp label.cpp
  main.cpp measure.cpp object_table.cpp output_files.cpp pictures.cpp planes.cpp properties.cpp
  quantile.cpp report.cpp spot.cpp text.cpp command_line.cpp json.cpp output_record.cpp)
target_link_libraries(foveal_command
  PRIVATE foveal_files foveal::foveal CLI11::CLI11 nlohmann_json::nlohmann_json)
set_target_properties(foveal_command PROPERTIES OUTPUT_NAME foveal)

# Most of a small file's time goes to the standard headers, so the files compile as one.
set_target_properties(foveal_files foveal_command PROPERTIES UNITY_BUILD ON UNITY_BUILD_BATCH_SIZE 0)
# Only drawing runs faster for more optimisation. CLI11 and nlohmann's JSON take long at any level.
target_compile_options(foveal_command PRIVATE $<$<CONFIG:Release>:-O1>)
set_source_files_properties(pictures.cpp PROPERTIES COMPILE_OPTIONS $<$<CONFIG:Release>:-O3>)
set_source_files_properties(command_line.cpp json.cpp output_record.cpp io/tiff_tifffile.cpp
                            PROPERTIES COMPILE_OPTIONS ${FOVEAL_COLD_FLAGS})
