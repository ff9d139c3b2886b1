find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

add_library(lamina_memory_cap OBJECT memory_cap.cpp)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(lamina-cli)
lamina_sources(lamina-cli ${sources})
target_link_libraries(lamina-cli PRIVATE lamina_memory_cap lamina_core lamina_mpi CLI11::CLI11 nlohmann_json::nlohmann_json)
target_compile_options(lamina-cli PRIVATE -fPIC) # As the precompiled header is.
target_precompile_headers(lamina-cli REUSE_FROM lamina_runtime)

if(LAMINA_WINDOW)
    find_package(Qt6 REQUIRED COMPONENTS Widgets)
    add_executable(lamina desktop/main.cpp)
    target_link_libraries(lamina PRIVATE lamina_memory_cap lamina_ui)
    add_dependencies(lamina lamina-cli) # It passes ssh's questions on.
endif()
