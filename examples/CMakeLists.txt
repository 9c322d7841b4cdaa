# A project of its own: cmake -S examples -B build/examples -DCMAKE_PREFIX_PATH=where/foveal/is
cmake_minimum_required(VERSION 3.18)
project(foveal_examples LANGUAGES C CXX)
find_package(foveal 0.1 REQUIRED)

add_executable(label_on_device label_on_device.c)
target_link_libraries(label_on_device PRIVATE foveal::label)

add_executable(spot_on_device spot_on_device.cpp)
target_compile_features(spot_on_device PRIVATE cxx_std_17)
target_link_libraries(spot_on_device PRIVATE foveal::foveal)
