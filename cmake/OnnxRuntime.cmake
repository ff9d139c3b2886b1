# ONNX Runtime is opened at run time. The copy that scripts/install-onnxruntime fetched goes beside the programs, and
# into a package of its own.
find_path(LAMINA_ONNXRUNTIME_DIR libonnxruntime.so.1 NO_DEFAULT_PATH
          PATHS $ENV{XDG_DATA_HOME}/lamina/onnxruntime $ENV{HOME}/.local/share/lamina/onnxruntime)
if(LAMINA_ONNXRUNTIME_DIR AND EXISTS ${LAMINA_ONNXRUNTIME_DIR}/libonnxruntime.so.1)
    file(REAL_PATH ${LAMINA_ONNXRUNTIME_DIR}/libonnxruntime.so.1 library)
    file(MAKE_DIRECTORY ${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
    file(CREATE_LINK ${library} ${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/libonnxruntime.so.1 SYMBOLIC)
    install(FILES ${library} DESTINATION lib/lamina RENAME libonnxruntime.so.1 COMPONENT onnxruntime)
    install(FILES ${LAMINA_ONNXRUNTIME_DIR}/LICENSE DESTINATION share/doc/lamina-onnxruntime RENAME copyright
            COMPONENT onnxruntime OPTIONAL)
    install(FILES ${LAMINA_ONNXRUNTIME_DIR}/ThirdPartyNotices.txt DESTINATION share/doc/lamina-onnxruntime
            COMPONENT onnxruntime OPTIONAL)
endif()
