# Wave arithmetic spells out its fused multiply-adds, so that every device rounds alike.
add_compile_options($<$<COMPILE_LANGUAGE:CXX>:-ffp-contract=off>)

lamina_library(lamina_kernel_api api common host)
# Header-only, so that the CUDA module needs no library that a GPU host may lack.
target_link_libraries(lamina_kernel_api PRIVATE fmt::fmt-header-only)
# In an object of its own, which the CUDA module does not use, and so needs no hwloc.
pkg_check_modules(HWLOC REQUIRED IMPORTED_TARGET hwloc>=2.5)
target_link_libraries(lamina_kernel_api PRIVATE PkgConfig::HWLOC)
set_property(SOURCE host/cores.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

# A module's entry point is named after the headers that it shares with the program, so no other version's is found.
file(GLOB_RECURSE headers CONFIGURE_DEPENDS api/*.h)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${headers})
set(version "")
foreach(header IN LISTS headers)
    file(MD5 ${header} hash)
    string(MD5 version ${version}${hash})
endforeach()
file(CONFIGURE OUTPUT module/module_entry.h CONTENT [[
#pragma once
#define LAMINA_MODULE_ENTRY laminaDiscoverDevices_@version@
#define LAMINA_MODULE_ENTRY_NAME "laminaDiscoverDevices_@version@"
]])
add_library(lamina_module_entry INTERFACE)
target_include_directories(lamina_module_entry INTERFACE ${CMAKE_CURRENT_BINARY_DIR}/module)

lamina_library(lamina_reference reference)
target_link_libraries(lamina_reference PUBLIC lamina_kernel_api)

find_package(hwy REQUIRED)
find_library(DNNL_LIBRARY dnnl REQUIRED)
find_path(DNNL_INCLUDE_DIR oneapi/dnnl/dnnl.hpp REQUIRED)
lamina_library(lamina_cpu cpu)
target_include_directories(lamina_cpu SYSTEM PRIVATE ${DNNL_INCLUDE_DIR})
target_link_libraries(lamina_cpu PUBLIC lamina_kernel_api PRIVATE hwy::hwy ${DNNL_LIBRARY} OpenMP::OpenMP_CXX)
target_compile_options(lamina_cpu PRIVATE -O3)
# Highway has each of these include itself, once for each instruction set.
set_property(SOURCE cpu/net/vector/elements.cpp cpu/net/vector/kernels.cpp cpu/wave/rows.cpp PROPERTY SKIP_UNITY_BUILD_INCLUSION ON)

find_package(nlohmann_json REQUIRED)
lamina_library(lamina_ort ort)
target_link_libraries(lamina_ort PUBLIC lamina_kernel_api PRIVATE fmt::fmt nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

add_subdirectory(opencl)
add_subdirectory(fpga)

add_library(lamina_back_ends INTERFACE)
target_link_libraries(lamina_back_ends INTERFACE lamina_reference lamina_cpu lamina_opencl lamina_fpga lamina_ort)

if(LAMINA_CUDA AND CMAKE_CUDA_COMPILER)
    add_subdirectory(cuda)
endif()
