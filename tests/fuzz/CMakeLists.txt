# foveal_fuzzer(<name> SOURCES <file>... LIBRARIES <target>...) makes the program NAME_fuzzer. With
# libFuzzer it searches; in any other build it runs the files that it is given.
function(foveal_fuzzer name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "SOURCES;LIBRARIES")
  add_executable(${name}_fuzzer ${arg_SOURCES})
  target_link_libraries(${name}_fuzzer PRIVATE foveal_settings ${arg_LIBRARIES})
  if(FOVEAL_SANITIZERS MATCHES "fuzzer")
    target_link_options(${name}_fuzzer PRIVATE -fsanitize=fuzzer)
  else()
    target_sources(${name}_fuzzer PRIVATE replay.cpp)
  endif()
endfunction()

foveal_fuzzer(abi SOURCES abi.cpp LIBRARIES foveal::foveal)

set(command ${PROJECT_SOURCE_DIR}/tools/command)
add_library(foveal_fuzz_reading STATIC reading.cpp ${command}/input.cpp ${command}/text.cpp)
target_link_libraries(foveal_fuzz_reading PUBLIC foveal_files)
foveal_fuzzer(fits SOURCES fits.cpp LIBRARIES foveal_fuzz_reading)
foveal_fuzzer(image SOURCES image.cpp LIBRARIES foveal_fuzz_reading foveal_codecs)
foveal_fuzzer(tiff SOURCES tiff.cpp LIBRARIES foveal_fuzz_reading)
foveal_fuzzer(text SOURCES text.cpp LIBRARIES foveal_fuzz_reading)

# This one is Python, so its program is a script.
set(mode replay)
if(FOVEAL_SANITIZERS MATCHES "fuzzer")
  set(mode search)
endif()
file(GENERATE OUTPUT ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/tables_fuzzer CONTENT "#!/bin/sh
PYTHONPATH='${PROJECT_SOURCE_DIR}/tools' \\
  exec '${Python_EXECUTABLE}' '${CMAKE_CURRENT_SOURCE_DIR}/python_main.py' tables ${mode} \"$@\"
" FILE_PERMISSIONS OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE)
add_custom_target(tables_fuzzer)
