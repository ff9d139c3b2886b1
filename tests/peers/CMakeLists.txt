# Comparisons with Python libraries. scripts/test installs those, and names their interpreter.
set(LAMINA_PYTHON "" CACHE FILEPATH "A Python with the packages of scripts/packages/test and test-python")

set(pytest ${LAMINA_PYTHON} -m pytest -q -p no:cacheprovider -W ignore)
add_test(NAME peer_inputs COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_inputs.py)
add_test(NAME peer_images COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_images.py)
add_test(NAME peer_videos COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_videos.py)
add_test(NAME peer_labels COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_labels.py)
add_test(NAME peer_results COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_results.py)
add_test(NAME peer_result_files COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_result_files.py)
add_test(NAME peer_gallery COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_gallery.py)
add_test(NAME peer_quantise COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_quantise.py)
add_test(NAME peer_fpga COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_fpga.py)
add_test(NAME peer_tuning COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_tuning.py)
add_test(NAME test_command_line COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_command_line.py)
add_test(NAME test_format_1 COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_format_1.py)
add_test(NAME peer_kills_and_limits COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_kills_and_limits.py)
add_test(NAME test_machine COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_machine.py)
add_test(NAME peer_result_folders COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_result_folders.py)
add_test(NAME peer_run_files COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_run_files.py)
add_test(NAME test_land COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_land.py)
add_test(NAME test_late_waves COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_late_waves.py)
add_test(NAME test_crests COMMAND ${pytest} ${CMAKE_CURRENT_SOURCE_DIR}/test_crests.py)
add_test(NAME peer_models COMMAND ${LAMINA_PYTHON} ${CMAKE_CURRENT_SOURCE_DIR}/check_models.py --quick)

get_directory_property(tests TESTS)
set_tests_properties(${tests} PROPERTIES TIMEOUT 900 DISABLED $<NOT:$<BOOL:${LAMINA_PYTHON}>>
    ENVIRONMENT "XDG_CACHE_HOME=${PROJECT_BINARY_DIR}/test-cache;OMP_WAIT_POLICY=passive"
    ENVIRONMENT_MODIFICATION PATH=path_list_prepend:${CMAKE_RUNTIME_OUTPUT_DIRECTORY})
