cmake_minimum_required(VERSION 3.25)
project(Lamina VERSION 0.1.0 LANGUAGES C CXX)

option(LAMINA_CUDA "Build the CUDA module where nvcc is found" ON)
option(LAMINA_MPI "Run across machines where MPI is found" ON)
option(LAMINA_TESTS "Build the tests" OFF)

include(cmake/Toolchain.cmake)

add_subdirectory(kernels)
add_subdirectory(core)
add_subdirectory(resources)
add_subdirectory(ui)
add_subdirectory(app)
if(LAMINA_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
