find_package(Qt6 REQUIRED COMPONENTS Widgets Svg)

lamina_library(lamina_ui shell net wave)
set_target_properties(lamina_ui PROPERTIES AUTOMOC ON)
target_link_libraries(lamina_ui PUBLIC lamina_core Qt6::Widgets PRIVATE Qt6::Svg)

set(resources ${PROJECT_SOURCE_DIR}/resources)
file(GLOB files CONFIGURE_DEPENDS ${resources}/icons/*.svg ${resources}/colormaps/*.txt)
qt_add_resources(lamina_ui lamina PREFIX / BASE ${resources} FILES ${files})
