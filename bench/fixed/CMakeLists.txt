# Times a kernel from foveal_add_kernel beside the general library. It needs an installed foveal:
#   cmake -S bench/fixed -B build/fixed -DCMAKE_BUILD_TYPE=Release -DCMAKE_PREFIX_PATH=DIR \
#     -DPython_EXECUTABLE=$PWD/.venv/bin/python
cmake_minimum_required(VERSION 3.24)
project(fixed LANGUAGES C CXX)
find_package(foveal REQUIRED)
find_package(benchmark CONFIG REQUIRED)

foveal_add_kernel(layer OP conv SHAPE in=48 out=96 size=40x40 kernel=3 padding=1 layout=channels_last)
add_executable(fixed_bench fixed_bench.cpp)
target_link_libraries(fixed_bench PRIVATE layer foveal::foveal benchmark::benchmark_main)
