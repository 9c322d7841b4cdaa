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

foveal_fuzzer(abi SOURCES abi_fuzz.cpp LIBRARIES foveal::foveal)
