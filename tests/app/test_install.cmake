# Installs the build, moves the prefix, and uses it as a stranger would.
cmake_minimum_required(VERSION 3.25)
set(work "${BUILD}/test-install")
set(prefix "${work}/moved prefix")
set(samples "${prefix}/share/lamina/samples")
file(REMOVE_RECURSE ${work})
file(MAKE_DIRECTORY ${work})
set(ENV{XDG_CONFIG_HOME} ${work}/config)
set(ENV{XDG_DATA_HOME} ${work}/data)

# Both streams come back in `output`.
function(run)
    execute_process(COMMAND ${ARGN} WORKING_DIRECTORY ${work} RESULT_VARIABLE status
                    OUTPUT_VARIABLE output ERROR_VARIABLE output)
    if(NOT status EQUAL 0)
        message(FATAL_ERROR "${ARGN} gave ${status}:\n${output}")
    endif()
    set(output "${output}" PARENT_SCOPE)
endfunction()

function(expect pattern)
    if(NOT output MATCHES "${pattern}")
        message(FATAL_ERROR "Expected \"${pattern}\" in:\n${output}")
    endif()
endfunction()

function(expect_no pattern)
    if(output MATCHES "${pattern}")
        message(FATAL_ERROR "Did not expect \"${CMAKE_MATCH_0}\" in:\n${output}")
    endif()
endfunction()

run(${CMAKE_COMMAND} --install ${BUILD} --component lamina --prefix ${work}/prefix)
file(RENAME ${work}/prefix ${prefix})

run(${prefix}/bin/lamina-cli --help)
expect("moved prefix/share/lamina/samples")
run(${prefix}/bin/lamina-cli wave check ${samples}/tsunami/tohoku2011.toml)
run(${prefix}/bin/lamina ${samples}/fashion/lenet.onnx ${samples}/fashion/images --place cpu --run --screenshot net.png)

run(gzip -dc ${prefix}/share/man/man1/lamina-cli.1.gz ${prefix}/share/man/man1/lamina.1.gz)
expect("SH \"lamina-cli wave run\".*TP\n.fB.-.-resume.*TP\n.fB.-.-screenshot")
expect_no("/build/")

run(${NM} --dynamic --defined-only --demangle ${prefix}/lib/liblamina.so)
expect("lamina::api::Network::run")
expect_no("::State")
string(REGEX REPLACE "[0-9a-f]+ . (typeinfo (name )?for )?lamina::api::[^\n]*\n" "" output "${output}")
expect_no("[^\n]+")

run(${CMAKE_COMMAND} -S ${prefix}/share/doc/lamina/examples -B examples -G ${GENERATOR} -DCMAKE_PREFIX_PATH=${prefix}
    -DCMAKE_CXX_COMPILER=${COMPILER} "-DCMAKE_CXX_FLAGS=${FLAGS} -Wall -Wextra -Wpedantic -Werror")
run(${CMAKE_COMMAND} --build examples)
run(examples/tsunami ${samples}/tsunami/synthetic_coast.toml coast)
expect("Harbour: [1-9][0-9]?\\.[0-9]+ m, from [1-9]")
run(${prefix}/bin/lamina-cli wave report coast)
run(examples/classify ${samples}/fashion/lenet.onnx ${samples}/fashion/images)
expect("02-trouser.png: Trouser\n.*30-bag.png: Bag\n")
expect("CUDA module is not installed")

if(HAS_CUDA)
    run(${CMAKE_COMMAND} --install ${BUILD} --component cuda --prefix ${prefix})
    run(${prefix}/bin/lamina-cli devices)
    expect_no("CUDA module|another version")
    run(examples/classify ${samples}/fashion/lenet.onnx ${samples}/fashion/images/30-bag.png)
    expect_no("CUDA module|another version")
endif()
file(REMOVE_RECURSE ${work})
