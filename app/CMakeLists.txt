find_package(CLI11 REQUIRED)
find_package(nlohmann_json REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(lamina-cli ${sources})
target_link_libraries(lamina-cli PRIVATE lamina_core CLI11::CLI11 nlohmann_json::nlohmann_json)
if(TARGET lamina-cuda)
    add_dependencies(lamina-cli lamina-cuda)
endif()
