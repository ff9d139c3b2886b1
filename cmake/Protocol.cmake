# lamina_protocol: the messages between Lamina and its servers, on protobuf's small runtime.
find_package(Protobuf REQUIRED)
set(folder ${PROJECT_BINARY_DIR}/protocol)
set(schema ${PROJECT_SOURCE_DIR}/core/remote/protocol.proto)

# Two builds fit if these are the same in both: the schema, the headers of the structures that are packed, and what
# gives a model's values their numbers.
set(shared kernels/api/*.h core/net/model/*.h core/net/lowering/* core/net/lab/*.h
     core/plan/*.h core/remote/*.h core/wave/*.h core/session/*.h core/net/runtime/crossing.*)
list(TRANSFORM shared PREPEND ${PROJECT_SOURCE_DIR}/)
file(GLOB_RECURSE shared CONFIGURE_DEPENDS ${shared})
set(version ${folder}/protocol_version.h)
file(MAKE_DIRECTORY ${folder})
add_custom_command(OUTPUT ${version} DEPENDS ${schema} ${shared} ${CMAKE_CURRENT_LIST_DIR}/ProtocolVersion.cmake VERBATIM
    COMMAND ${CMAKE_COMMAND} "-DFILES=${schema};${shared}" -DRELEASE=${PROJECT_VERSION} -DOUTPUT=${version}
            -P ${CMAKE_CURRENT_LIST_DIR}/ProtocolVersion.cmake)
add_custom_command(OUTPUT ${folder}/protocol.pb.cc ${folder}/protocol.pb.h DEPENDS ${schema}
    COMMAND protobuf::protoc --cpp_out=${folder} -I ${PROJECT_SOURCE_DIR}/core/remote protocol.proto)
add_library(lamina_protocol STATIC ${folder}/protocol.pb.cc ${version})
set_target_properties(lamina_protocol PROPERTIES COMPILE_WARNING_AS_ERROR OFF EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(lamina_protocol SYSTEM PUBLIC ${folder})
target_link_libraries(lamina_protocol PUBLIC protobuf::libprotobuf-lite)
