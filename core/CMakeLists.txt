find_package(cereal REQUIRED)
lamina_library(lamina_runtime device run plan remote)
target_sources(lamina_runtime PRIVATE cluster/cluster.cpp)
target_link_libraries(lamina_runtime PUBLIC lamina_kernel_api cereal::cereal fmt::fmt OpenMP::OpenMP_CXX Threads::Threads
                                     PRIVATE lamina_back_ends lamina_module_entry ${CMAKE_DL_LIBS})

include(${PROJECT_SOURCE_DIR}/cmake/Protocol.cmake)
pkg_check_modules(ZSTD REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(XXHASH REQUIRED libxxhash) # Only its header.
target_link_libraries(lamina_runtime PUBLIC lamina_protocol PRIVATE PkgConfig::ZSTD)
set_property(SOURCE remote/numbers.cpp PROPERTY COMPILE_OPTIONS -fno-trapping-math)
set_property(SOURCE remote/numbers.cpp PROPERTY SKIP_PRECOMPILE_HEADERS ON)

# Only the command line links MPI.
if(MPI_FOUND)
    add_library(lamina_mpi STATIC cluster/mpi/mpi_cluster.cpp)
    target_link_libraries(lamina_mpi PRIVATE MPI::MPI_CXX)
else()
    add_library(lamina_mpi STATIC cluster/mpi/without_mpi.cpp)
endif()
target_link_libraries(lamina_mpi PUBLIC lamina_runtime)

lamina_library(lamina_net net)
target_link_libraries(lamina_net PUBLIC lamina_runtime PRIVATE lamina_reference)

lamina_library(lamina_wave wave)
target_link_libraries(lamina_wave PUBLIC lamina_runtime)

find_package(nlohmann_json REQUIRED)
find_package(tomlplusplus REQUIRED)
find_package(GDAL REQUIRED)
find_package(netCDF REQUIRED)
pkg_check_modules(HDF5 REQUIRED IMPORTED_TARGET hdf5)
find_package(OpenCV REQUIRED COMPONENTS core imgcodecs)
lamina_library(lamina_io io)
target_link_libraries(lamina_io PUBLIC lamina_net lamina_wave
    PRIVATE GDAL::GDAL netCDF::netcdf PkgConfig::HDF5 ${OpenCV_LIBS} nlohmann_json::nlohmann_json tomlplusplus::tomlplusplus)
find_package(CURL REQUIRED)
find_package(ZLIB REQUIRED)
pkg_check_modules(UDUNITS REQUIRED IMPORTED_TARGET udunits)
find_package(date REQUIRED)
include(${PROJECT_SOURCE_DIR}/cmake/OnnxSchema.cmake)
target_link_libraries(lamina_io PRIVATE lamina_onnx_schema CURL::libcurl ZLIB::ZLIB
                                        PkgConfig::ZSTD PkgConfig::UDUNITS date::date-tz)


find_package(GIF REQUIRED)
pkg_check_modules(IMAGES REQUIRED IMPORTED_TARGET libjpeg libpng libtiff-4>=4.5 libwebp libwebpdemux libopenjp2
                  freetype2 fontconfig)
pkg_check_modules(YAML REQUIRED IMPORTED_TARGET yaml-cpp)
target_link_libraries(lamina_io PRIVATE GIF::GIF PkgConfig::IMAGES PkgConfig::YAML ${CMAKE_DL_LIBS})
# FFmpeg is loaded at run time, so only its headers are needed here.
pkg_check_modules(AVFORMAT REQUIRED libavformat)
pkg_check_modules(AVDEVICE REQUIRED libavdevice)
pkg_check_modules(SWSCALE REQUIRED libswscale)
target_include_directories(lamina_io SYSTEM PRIVATE ${AVFORMAT_INCLUDE_DIRS} ${SWSCALE_INCLUDE_DIRS})

lamina_library(lamina_core map vision session)
target_link_libraries(lamina_core PUBLIC lamina_io PRIVATE nlohmann_json::nlohmann_json ZLIB::ZLIB)
target_compile_definitions(lamina_core PUBLIC LAMINA_VERSION="${PROJECT_VERSION}")
# The script that converts hub models is compiled in, so that it cannot be of another version.
set(script ${CMAKE_CURRENT_SOURCE_DIR}/session/net_tools/export_model.py)
set(literal ${CMAKE_CURRENT_BINARY_DIR}/embedded/export_model.py.inc)
add_custom_command(OUTPUT ${literal} DEPENDS ${script} ${PROJECT_SOURCE_DIR}/cmake/EmbedSource.cmake
    COMMAND ${CMAKE_COMMAND} -DINPUT=${script} -DOUTPUT=${literal} -P ${PROJECT_SOURCE_DIR}/cmake/EmbedSource.cmake)
target_sources(lamina_core PRIVATE ${literal})
target_include_directories(lamina_core PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/embedded)

target_precompile_headers(lamina_runtime PRIVATE ${LAMINA_COMMON_HEADERS} <nlohmann/json.hpp>)
foreach(target lamina_net lamina_wave lamina_io lamina_core)
    target_precompile_headers(${target} REUSE_FROM lamina_runtime)
endforeach()

# The colour maps are compiled in, since reports are drawn without Qt.
foreach(ramp viridis inferno diverging)
    set(file ${PROJECT_SOURCE_DIR}/resources/colormaps/${ramp}.txt)
    file(STRINGS ${file} stops REGEX "^[0-9a-f]+$")
    list(JOIN stops ",0x" stops)
    set_property(SOURCE map/color_ramp.cpp APPEND PROPERTY COMPILE_DEFINITIONS STOPS_${ramp}=0x${stops})
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
endforeach()
# Their loops run over every pixel of every frame, and need the vectoriser.
set(pixel_loops map/field_patch.cpp map/raster.cpp map/patch_sampler.cpp map/value_range.cpp)
set_property(SOURCE ${pixel_loops} PROPERTY COMPILE_OPTIONS -O3 -fno-trapping-math)
set_property(SOURCE ${pixel_loops} PROPERTY SKIP_PRECOMPILE_HEADERS ON)

# liblamina.so, which other projects know as Lamina::core.
add_library(lamina_api SHARED api/lamina.cpp)
set(exports ${CMAKE_CURRENT_SOURCE_DIR}/api/exports.map)
set_target_properties(lamina_api PROPERTIES OUTPUT_NAME lamina EXPORT_NAME core SOVERSION 1
                                            VISIBILITY_INLINES_HIDDEN ON LINK_DEPENDS ${exports})
target_link_options(lamina_api PRIVATE LINKER:--version-script=${exports})
target_link_libraries(lamina_api PRIVATE lamina_core nlohmann_json::nlohmann_json)
target_compile_features(lamina_api INTERFACE cxx_std_17)
