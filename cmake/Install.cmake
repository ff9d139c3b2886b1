# The layout under the prefix is fixed, since the programs find their samples and the CUDA module from where they lie.
set(CMAKE_INSTALL_DEFAULT_COMPONENT_NAME lamina)
set(doc share/doc/lamina)

set(programs lamina-cli)
if(LAMINA_WINDOW)
    list(APPEND programs lamina)
    install(FILES resources/lamina.desktop DESTINATION share/applications)
    install(FILES resources/icons/lamina.svg DESTINATION share/icons/hicolor/scalable/apps)
endif()
list(TRANSFORM programs REPLACE ".+" "${PROJECT_BINARY_DIR}/man/\\0.1.gz" OUTPUT_VARIABLE man_pages)
add_custom_command(OUTPUT ${man_pages} DEPENDS ${programs} ${CMAKE_CURRENT_LIST_DIR}/ManPages.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} -DBUILD=${PROJECT_BINARY_DIR} -DVERSION=${PROJECT_VERSION} -DWINDOW=${LAMINA_WINDOW}
            -P ${CMAKE_CURRENT_LIST_DIR}/ManPages.cmake)
# All that is installed, without the tests.
add_custom_target(installed_files ALL DEPENDS ${man_pages})
add_dependencies(installed_files lamina_api)

# What scripts/run needs. The CUDA module is slow to build, and of no use on a machine without NVIDIA's driver.
add_custom_target(programs_to_run DEPENDS ${programs})
find_library(LAMINA_NVIDIA_DRIVER libcuda.so.1 PATHS ENV LD_LIBRARY_PATH /usr/lib/wsl/lib NO_CACHE)
if(TARGET lamina-cuda AND LAMINA_NVIDIA_DRIVER)
    add_dependencies(programs_to_run lamina-cuda)
endif()

install(TARGETS ${programs} DESTINATION bin)
install(FILES ${man_pages} DESTINATION share/man/man1)
install(DIRECTORY resources/samples DESTINATION share/lamina)
install(PROGRAMS scripts/install-fpga-emulator DESTINATION share/lamina)
install(FILES README.md DESTINATION ${doc})
install(DIRECTORY docs examples DESTINATION ${doc})
install(FILES CHANGELOG.md DESTINATION ${doc})
install(FILES docs/licences.md DESTINATION ${doc} RENAME copyright)
# The notices of libraries that are compiled in, in the versions that were.
foreach(package libcli11-dev libfmt-dev libhwy-dev libdnnl-dev libonnx-dev libtomlplusplus-dev nlohmann-json3-dev
                opencl-clhpp-headers libcereal-dev libxxhash-dev)
    install(FILES /usr/share/doc/${package}/copyright DESTINATION ${doc}/notices RENAME ${package} OPTIONAL)
endforeach()

install(TARGETS lamina_api EXPORT Lamina DESTINATION lib INCLUDES DESTINATION include)
install(FILES core/api/lamina.h DESTINATION include)
install(EXPORT Lamina NAMESPACE Lamina:: FILE LaminaConfig.cmake DESTINATION lib/cmake/Lamina)
include(CMakePackageConfigHelpers)
write_basic_package_version_file(LaminaConfigVersion.cmake COMPATIBILITY AnyNewerVersion)
install(FILES ${PROJECT_BINARY_DIR}/LaminaConfigVersion.cmake DESTINATION lib/cmake/Lamina)

include(${CMAKE_CURRENT_LIST_DIR}/OnnxRuntime.cmake)

if(TARGET lamina-cuda)
    add_dependencies(installed_files lamina-cuda)
    install(TARGETS lamina-cuda DESTINATION lib/lamina COMPONENT cuda)
    install(FILES docs/licences.md DESTINATION share/doc/lamina-cuda RENAME copyright COMPONENT cuda)
endif()
