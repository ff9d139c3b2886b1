find_package(Qt6 REQUIRED COMPONENTS Test)

lamina_library(lamina_test_support support)
target_link_libraries(lamina_test_support PUBLIC lamina_core Qt6::Test)
target_compile_definitions(lamina_test_support PRIVATE LAMINA_SOURCE_DIR="${PROJECT_SOURCE_DIR}")
set_property(SOURCE support/mpi_support.cpp PROPERTY COMPILE_DEFINITIONS LAMINA_HAS_MPI=$<BOOL:${MPI_FOUND}>)

set(environment QT_QPA_PLATFORM=offscreen XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache
    XDG_CONFIG_HOME=${PROJECT_BINARY_DIR}/test-config OMP_WAIT_POLICY=passive)

# lamina_tests(PROGRAM FOLDER...): a program of the suites under the folders. Each test_*.cpp is a suite, and a test.
function(lamina_tests program)
    list(TRANSFORM ARGN APPEND "/test_*.cpp")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${ARGN})
    add_executable(${program} main.cpp ${sources})
    # Suites give their helpers the same names, so each is compiled alone.
    set_target_properties(${program} PROPERTIES AUTOMOC ON UNITY_BUILD OFF)
    target_link_libraries(${program} PRIVATE lamina_test_support)
    target_compile_options(${program} PRIVATE -O1)
    target_precompile_headers(${program} PRIVATE ${LAMINA_COMMON_HEADERS} <QTest>)
    foreach(source IN LISTS sources)
        cmake_path(GET source STEM name)
        string(REGEX REPLACE "^test_" "" suite ${name})
        add_test(NAME ${name} COMMAND ${program} ${suite})
        set_tests_properties(${name} PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")
    endforeach()
endfunction()

find_package(hwy REQUIRED)
lamina_tests(test_kernels kernels)
target_link_libraries(test_kernels PRIVATE lamina_opencl hwy::hwy OpenMP::OpenMP_CXX)
lamina_tests(test_core app core/cluster core/device core/io core/map core/net core/plan core/remote core/run core/session core/wave)
target_link_libraries(test_core PRIVATE lamina_opencl)
add_dependencies(test_core lamina-cli)
set(LAMINA_ONNX_CASES "" CACHE PATH "The folder that tests/peers/write_onnx_cases.py has filled")
set_property(SOURCE core/net/lowering/test_conformance.cpp PROPERTY COMPILE_DEFINITIONS LAMINA_ONNX_CASES="${LAMINA_ONNX_CASES}")
lamina_tests(test_library core/api)
target_link_libraries(test_library PRIVATE lamina_api)
lamina_tests(test_ui ui)
target_link_libraries(test_ui PRIVATE lamina_ui)
add_dependencies(test_ui lamina lamina-cli)

add_test(NAME test_thread_limit COMMAND test_core pipeline everyLayerOfASoundModelIsVerified)
set_tests_properties(test_thread_limit PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment};OMP_THREAD_LIMIT=1")

# The 3-D view needs a display. Mesa draws it on a virtual one.
find_program(XVFB_RUN xvfb-run)
if(XVFB_RUN)
    add_test(NAME test_wave_results_3d
             COMMAND ${XVFB_RUN} --auto-servernum $<TARGET_FILE:test_ui> wave_results theReliefTurnsIn3dOrSaysWhyNot)
    # The driver is unloaded before the leak check, which then takes its globals for leaks and cannot name their owner.
    set_tests_properties(test_wave_results_3d PROPERTIES TIMEOUT 900 ENVIRONMENT
        "${environment};LAMINA_TEST_OPENGL=1;LSAN_OPTIONS=detect_leaks=0")
endif()

add_test(NAME test_install COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DGENERATOR=${CMAKE_GENERATOR}
         -DCOMPILER=${CMAKE_CXX_COMPILER} -DFLAGS=${CMAKE_CXX_FLAGS} -DNM=${CMAKE_NM}
         -DHAS_CUDA=$<TARGET_EXISTS:lamina-cuda> -P ${CMAKE_CURRENT_SOURCE_DIR}/app/test_install.cmake)
set_tests_properties(test_install PROPERTIES TIMEOUT 900 ENVIRONMENT "${environment}")

add_executable(bench_window bench/window.cpp)
target_link_libraries(bench_window PRIVATE lamina_test_support lamina_ui)

add_executable(bench_wave_window bench/wave_window.cpp)
target_link_libraries(bench_wave_window PRIVATE lamina_test_support lamina_ui)

add_library(crowded_gpus MODULE modules/crowded_gpus.cpp)
set_target_properties(crowded_gpus PROPERTIES PREFIX "")
target_link_libraries(crowded_gpus PRIVATE lamina_reference lamina_module_entry)

add_library(mock_camera MODULE modules/mock_camera.cpp)
set_target_properties(mock_camera PROPERTIES PREFIX "" LIBRARY_OUTPUT_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
target_link_libraries(mock_camera PRIVATE ${CMAKE_DL_LIBS})
add_dependencies(test_ui mock_camera)

add_subdirectory(peers)

add_executable(bench_prediction bench/prediction.cpp)
target_link_libraries(bench_prediction PRIVATE lamina_test_support)

find_package(netCDF REQUIRED)
add_executable(bench_grids bench/grids.cpp)
target_link_libraries(bench_grids PRIVATE lamina_core netCDF::netcdf)

add_executable(bench_faults bench/faults.cpp)
target_link_libraries(bench_faults PRIVATE lamina_core)

add_executable(bench_wave bench/wave.cpp)
target_link_libraries(bench_wave PRIVATE lamina_wave OpenMP::OpenMP_CXX)
