cmake_minimum_required(VERSION 3.13)
project(examples C)
find_package(starpu-incremental 0.2 REQUIRED COMPONENTS kit grid)

add_executable(saxpy saxpy.c)
target_link_libraries(saxpy starpu-incremental::kit)

add_executable(wave wave/wave.c)
target_link_libraries(wave starpu-incremental::grid m)
