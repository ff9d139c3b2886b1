# The build tree has the installed layout, so programs find their samples the same way in both.
file(MAKE_DIRECTORY ${PROJECT_BINARY_DIR}/share/lamina)
file(CREATE_LINK ${CMAKE_CURRENT_SOURCE_DIR}/samples ${PROJECT_BINARY_DIR}/share/lamina/samples SYMBOLIC)
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/scripts/install-fpga-emulator
                 ${PROJECT_BINARY_DIR}/share/lamina/install-fpga-emulator SYMBOLIC)

# The Pacific relief is too large to keep in the repository. It is cut from ETOPO5, beside the scenarios that name it.
find_file(LAMINA_ETOPO5 etopo5.cdf PATHS /usr/share/ferret-vis/data DOC "ETOPO5, as Ferret's data sets have it")
find_program(GDAL_TRANSLATE gdal_translate)
if(NOT LAMINA_ETOPO5 OR NOT GDAL_TRANSLATE)
    message(WARNING "The Tohoku and Chile samples need ferret-datasets and gdal-bin, and will lack their relief.")
    return()
endif()
set(relief ${CMAKE_CURRENT_SOURCE_DIR}/samples/tsunami/pacific.tif)
# From 115°E to 65°W and 60°S to 62°N, in steps of 5 m. The file's longitudes drift by rounding, so the window is cut by
# index and placed afresh.
add_custom_command(OUTPUT ${relief} DEPENDS ${LAMINA_ETOPO5} VERBATIM
    COMMAND ${GDAL_TRANSLATE} -q -srcwin 1380 336 2161 1465 -a_srs EPSG:4326 -a_nodata none -ot Int16 -scale 0 5 0 1
            -a_ullr 114.95833333333333 62.041666666666664 295.0416666666667 -60.041666666666664
            NETCDF:${LAMINA_ETOPO5}:ROSE window.tif
    COMMAND ${GDAL_TRANSLATE} -q -a_scale 5 -co COMPRESS=DEFLATE -co PREDICTOR=2 window.tif ${relief})
add_custom_target(sample_relief DEPENDS ${relief})
add_dependencies(lamina_core sample_relief)
