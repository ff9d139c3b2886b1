# The build tree has the installed layout, so programs find their samples the same way in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lamina)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/samples ${PROJECT_BINARY_DIR}/share/lamina/samples SYMBOLIC)
