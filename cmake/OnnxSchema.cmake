# lamina_onnx_schema: classes for the installed ONNX schema, on protobuf's small runtime. They have a package name of
# their own, so that they cannot clash with another library's copy in the same process.
find_package(Protobuf REQUIRED)
find_file(ONNX_SCHEMA onnx/onnx.proto REQUIRED)

set(folder ${PROJECT_BINARY_DIR}/onnx_schema)
file(READ ${ONNX_SCHEMA} schema)
string(REGEX REPLACE "\noption optimize_for[^\n]*" "" schema "${schema}")
string(REPLACE "package onnx;" "package lamina.onnx;\noption optimize_for = LITE_RUNTIME;" schema "${schema}")
# Nodes have had metadata since ONNX 1.16, and PyTorch names their modules there.
if(NOT schema MATCHES "message NodeProto {[^}]*metadata_props")
    string(REPLACE "message NodeProto {" "message NodeProto {\n  repeated StringStringEntryProto metadata_props = 9;"
           schema "${schema}")
endif()
file(GENERATE OUTPUT ${folder}/onnx_schema.proto CONTENT "${schema}")

add_custom_command(OUTPUT ${folder}/onnx_schema.pb.cc ${folder}/onnx_schema.pb.h
    COMMAND protobuf::protoc --cpp_out=. onnx_schema.proto
    DEPENDS ${folder}/onnx_schema.proto WORKING_DIRECTORY ${folder})
add_library(lamina_onnx_schema STATIC ${folder}/onnx_schema.pb.cc)
set_target_properties(lamina_onnx_schema PROPERTIES COMPILE_WARNING_AS_ERROR OFF EXPORT_COMPILE_COMMANDS OFF)
target_include_directories(lamina_onnx_schema SYSTEM PUBLIC ${folder})
target_link_libraries(lamina_onnx_schema PUBLIC protobuf::libprotobuf-lite)
