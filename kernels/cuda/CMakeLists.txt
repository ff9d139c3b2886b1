find_package(CUDAToolkit REQUIRED)
find_path(CUDNN_INCLUDE_DIR cudnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})

file(GLOB sources CONFIGURE_DEPENDS *.cpp *.cu wave/*.cpp wave/*.cu)
add_library(lamina-cuda MODULE)
lamina_sources(lamina-cuda ${sources})
set_target_properties(lamina-cuda PROPERTIES PREFIX "" CXX_VISIBILITY_PRESET hidden CUDA_VISIBILITY_PRESET hidden
                                             BUILD_RPATH ${CUDAToolkit_LIBRARY_DIR}
                                             INSTALL_RPATH ${CUDAToolkit_LIBRARY_DIR})
target_link_libraries(lamina-cuda PRIVATE lamina_kernel_api lamina_module_entry CUDA::cudart_static fmt::fmt-header-only)
target_compile_options(lamina-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:--expt-relaxed-constexpr>)
# Waves round as they do on the host: only the fused multiply-adds that are spelt out, and no denormals.
file(GLOB wave_kernels CONFIGURE_DEPENDS wave/*.cu)
set_source_files_properties(${wave_kernels} PROPERTIES COMPILE_OPTIONS "--fmad=false;--ftz=true")

if(CUDNN_INCLUDE_DIR)
    file(GLOB sources CONFIGURE_DEPENDS net/*.cpp net/*.cu net/*/*.cpp net/attention/*.cu net/first_layer/*.cu
                                        image/*.cpp image/*.cu)
    # Warpgroup products and clusters exist on Hopper alone, whatever the other kernels are built for.
    file(GLOB hopper_kernels CONFIGURE_DEPENDS net/hopper/*.cu)
    add_library(lamina_hopper OBJECT ${hopper_kernels})
    set_target_properties(lamina_hopper PROPERTIES CUDA_ARCHITECTURES OFF CUDA_VISIBILITY_PRESET hidden)
    target_compile_options(lamina_hopper PRIVATE --expt-relaxed-constexpr -gencode=arch=compute_90a,code=sm_90a)
    lamina_sources(lamina-cuda ${sources})
    target_sources(lamina-cuda PRIVATE $<TARGET_OBJECTS:lamina_hopper>)
    target_include_directories(lamina-cuda SYSTEM PRIVATE ${CUDNN_INCLUDE_DIR})
    target_compile_definitions(lamina-cuda PRIVATE LAMINA_HAS_CUDNN)
    # cuDNN and cuBLASLt are opened when a network first needs them and bound lazily, so waves run without them.
    target_link_options(lamina-cuda PRIVATE LINKER:-z,lazy)
endif()
