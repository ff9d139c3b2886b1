find_package(OpenCL REQUIRED)

# lamina_embed_opencl(TARGET FILE...): makes each file a string literal, for `#include "embedded/NAME.inc"`.
function(lamina_embed_opencl target)
    foreach(file IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH file)
        cmake_path(GET file FILENAME name)
        set(literal ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc)
        add_custom_command(OUTPUT ${literal} DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/EmbedSource.cmake
            COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${literal} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSource.cmake)
        target_sources(${target} PRIVATE ${literal})
    endforeach()
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

lamina_library(lamina_opencl .)
target_link_libraries(lamina_opencl PUBLIC lamina_kernel_api OpenCL::OpenCL PRIVATE fmt::fmt)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cl)
lamina_embed_opencl(lamina_opencl ${sources} net/steps.h ../api/net_math.h ../portable/net_steps.h ../portable/net_items.h)
file(GLOB sources CONFIGURE_DEPENDS ../api/wave_*.inc)
lamina_embed_opencl(lamina_opencl ${sources} ../api/wave_arguments.h ../api/wave_faults.h)
