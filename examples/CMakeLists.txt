cmake_minimum_required(VERSION 3.16)
project(LaminaExamples LANGUAGES CXX)

find_package(Lamina 0.1 REQUIRED)

add_executable(classify classify.cpp)
target_link_libraries(classify PRIVATE Lamina::core)

add_executable(tsunami tsunami.cpp)
target_link_libraries(tsunami PRIVATE Lamina::core)
