# A project of its own, for Clang, which `run` builds. It compiles only the parsers, with sanitizers, and takes all else
# from the libraries of the ordinary build.
cmake_minimum_required(VERSION 3.25)
project(LaminaFuzz LANGUAGES C CXX)

cmake_path(SET root NORMALIZE ${PROJECT_SOURCE_DIR}/../..)
set(build ${root}/build)

file(GLOB_RECURSE sources ${root}/core/io/*.cpp ${root}/core/net/lowering/*.cpp)
# What only writes, or only calls another library's parser.
set(others .*writer download program files fortran_text gdal crs libraries warp image tensor inundation_files netcdf.*
           pending_file polygons projection resample svg_plot time_zone trace_file describe
           bmp byte_filters camera decoders lettering ffmpeg frame_colours jpeg.* opencv png video.* webp)
list(JOIN others | others)
list(FILTER sources EXCLUDE REGEX "/(${others})\\.cpp$")
foreach(source plan/budgets plan/kernel_pins plan/placement session/wave/stored_run session/scenario/files
               session/ensemble/report plan/host_link remote/message remote/numbers remote/compression
               net/runtime/crossing session/wave/hosted/messages session/wave/hosted/packed_model
               ../kernels/api/tensor device/boards/board_model
               ../kernels/api/net/value ../kernels/reference/net/evaluate ../kernels/reference/net/reals)
    list(APPEND sources ${root}/core/${source}.cpp)
endforeach()
add_executable(fuzz parsers.cpp ${sources})
set_target_properties(fuzz PROPERTIES CXX_STANDARD 20)
target_compile_definitions(fuzz PRIVATE _GLIBCXX_ASSERTIONS LAMINA_VERSION="0")
set(sanitizers -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
# The libraries have the same globals, and destroy them.
target_compile_options(fuzz PRIVATE -O1 -gline-tables-only -fno-c++-static-destructors ${sanitizers})
# What is compiled here comes first, and so stands in for the libraries' own.
target_link_options(fuzz PRIVATE ${sanitizers} LINKER:--as-needed,--allow-multiple-definition)
target_include_directories(fuzz PRIVATE ${root} ${build}/onnx_schema ${build}/protocol)

find_package(PkgConfig REQUIRED)
pkg_check_modules(PACKAGES REQUIRED IMPORTED_TARGET
                  fmt gdal hdf5 hwloc libhwy libzstd netcdf OpenCL opencv4 protobuf-lite tomlplusplus udunits zlib
                  libgif libjpeg libopenjp2 libpng libtiff-4 libwebp libwebpdemux yaml-cpp freetype2 fontconfig libcurl)
file(GLOB_RECURSE libraries ${build}/core/liblamina_*.a ${build}/kernels/liblamina_*.a)
target_link_libraries(fuzz PRIVATE "$<LINK_GROUP:RESCAN,${libraries}>" PkgConfig::PACKAGES date-tz dnnl -l:libgomp.so.1)
