# Debian packages: lamina, lamina-cuda if the module is built, and lamina-onnxruntime if that was fetched.
set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_CONTACT "Lamina maintainers" CACHE STRING "The packages' maintainer, as Name <address>")
set(CPACK_STRIP_FILES ON)
set(CPACK_INSTALL_DEFAULT_DIRECTORY_PERMISSIONS
    OWNER_READ OWNER_WRITE OWNER_EXECUTE GROUP_READ GROUP_EXECUTE WORLD_READ WORLD_EXECUTE)
set(CPACK_DEB_COMPONENT_INSTALL ON)
get_cmake_property(CPACK_COMPONENTS_ALL COMPONENTS) # Left to itself, CPack drops the settings of a lone component.
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION science)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_CONTROL_STRICT_PERMISSION ON)

set(CPACK_DEBIAN_LAMINA_PACKAGE_NAME lamina)
set(CPACK_DEBIAN_LAMINA_DESCRIPTION "workbench for neural networks and tsunamis on mixed hardware
Puts the layers of an ONNX network or a tsunami scenario on processors, GPUs
and FPGAs, and shows results and timings as it runs. It has a window, a
command line, a C++ library and samples.")
# What is opened at run time, and so hidden from dpkg-shlibdeps: Qt's platforms, a font, and the hub's certificates.
set(CPACK_DEBIAN_LAMINA_PACKAGE_DEPENDS "fonts-dejavu-core, ca-certificates, tzdata")
set(CPACK_DEBIAN_LAMINA_PACKAGE_RECOMMENDS "lamina-onnxruntime, openssh-client")
if(LAMINA_WINDOW)
    string(APPEND CPACK_DEBIAN_LAMINA_PACKAGE_DEPENDS ", qt6-qpa-plugins")
    string(APPEND CPACK_DEBIAN_LAMINA_PACKAGE_RECOMMENDS ", qt6-wayland")
else()
    set(CPACK_DEBIAN_LAMINA_PACKAGE_NAME lamina-cli)
    string(REPLACE "a window, a" "no window, but a" CPACK_DEBIAN_LAMINA_DESCRIPTION "${CPACK_DEBIAN_LAMINA_DESCRIPTION}")
    set(CPACK_DEBIAN_LAMINA_PACKAGE_PROVIDES "lamina (= ${PROJECT_VERSION})")
    set(CPACK_DEBIAN_LAMINA_PACKAGE_CONFLICTS lamina)
endif()
set(CPACK_DEBIAN_LAMINA_PACKAGE_SUGGESTS "lamina-cuda, opencl-icd, openmpi-bin")
# FFmpeg is opened at run time too. Its packages are named for their major versions.
string(REGEX REPLACE "\\.[0-9.]+" "" ffmpeg "libavformat${AVFORMAT_VERSION}, libswscale${SWSCALE_VERSION}")
string(APPEND CPACK_DEBIAN_LAMINA_PACKAGE_DEPENDS ", ${ffmpeg}")
string(REGEX REPLACE "\\.[0-9.]+" "" cameras "libavdevice${AVDEVICE_VERSION}")
string(APPEND CPACK_DEBIAN_LAMINA_PACKAGE_RECOMMENDS ", ${cameras}")

set(CPACK_DEBIAN_CUDA_PACKAGE_NAME lamina-cuda)
set(CPACK_DEBIAN_CUDA_DESCRIPTION "NVIDIA GPUs for Lamina
Waves need only NVIDIA's driver. Networks also need cuBLAS and cuDNN.")
set(CPACK_DEBIAN_CUDA_PACKAGE_DEPENDS "lamina (= ${PROJECT_VERSION})")
# Only suggested, since these come from NVIDIA's repository or from no package at all.
set(CPACK_DEBIAN_CUDA_PACKAGE_SUGGESTS "libcublas-13-0, libcudnn9-cuda-13")

set(CPACK_DEBIAN_ONNXRUNTIME_PACKAGE_NAME lamina-onnxruntime)
set(CPACK_DEBIAN_ONNXRUNTIME_DESCRIPTION "ONNX Runtime for Lamina
Runs the layers of a network that no other device does.")
set(CPACK_DEBIAN_ONNXRUNTIME_PACKAGE_DEPENDS "lamina (= ${PROJECT_VERSION})")

include(CPack)
