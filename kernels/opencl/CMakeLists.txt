find_package(OpenCL REQUIRED)

# lamina_embed_opencl(TARGET FILE...): makes each file a string literal, for `#include "embedded/PATH.inc"`.
# PATH starts in kernels/.
function(lamina_embed_opencl target)
    foreach(file IN LISTS ARGN)
        cmake_path(ABSOLUTE_PATH file NORMALIZE)
        cmake_path(RELATIVE_PATH file BASE_DIRECTORY ${PROJECT_SOURCE_DIR}/kernels OUTPUT_VARIABLE name)
        set(literal ${CMAKE_CURRENT_BINARY_DIR}/embedded/${name}.inc)
        add_custom_command(OUTPUT ${literal} DEPENDS ${file} ${PROJECT_SOURCE_DIR}/cmake/EmbedSource.cmake
            COMMAND ${CMAKE_COMMAND} -DINPUT=${file} -DOUTPUT=${literal} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSource.cmake)
        target_sources(${target} PRIVATE ${literal})
    endforeach()
    target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_BINARY_DIR})
endfunction()

lamina_library(lamina_opencl .)
target_link_libraries(lamina_opencl PUBLIC lamina_kernel_api OpenCL::OpenCL PRIVATE fmt::fmt)
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cl ../common/wave_scheme/*.inc)
lamina_embed_opencl(lamina_opencl ${sources} net/steps.h ../api/net/math.h ../api/net/integer_math.h ../api/net/sampling.h
                    ../common/net/indexed_items.h ../api/wave/faults.h ../common/net/items.h
                    ../api/wave/fields.h ../common/net/steps.h ../common/wave_scheme/arguments.h)
