# Writes BUILD/man/*.1.gz from the programs' own --help, so that the two cannot differ.
cmake_minimum_required(VERSION 3.25)
set(ENV{PATH} ${BUILD}/bin)
set(ENV{QT_QPA_PLATFORM} offscreen)
set(ENV{QT_LOGGING_RULES} *.warning=false) # A build has no desktop session.

# Appends to `page` the help of the command in the arguments, and then that of each of its subcommands.
function(add_help)
    execute_process(COMMAND ${ARGN} --help OUTPUT_VARIABLE help COMMAND_ERROR_IS_FATAL ANY)
    file(REAL_PATH ${BUILD} prefix)
    string(REPLACE "${prefix}/share" "PREFIX/share" text "\n${help}")
    string(REPLACE "\\" "\\e" text "${text}")
    string(REGEX REPLACE "\n   +" "  " text "${text}") # Lines that go on.
    string(REGEX REPLACE "\n  (lamina[^\n]*)" "\n.IP\n\\1" text "${text}")
    string(REGEX REPLACE "\n  ([^ \n]+( [^ \n]+)*)  +" "\n.TP\n\\\\fB\\1\\\\fR\n\\\\&" text "${text}")
    string(REGEX REPLACE "  +" " " text "${text}")
    string(REGEX REPLACE "(\nUsage:[^\n]*)" "\\1\n" text "${text}")
    string(REGEX REPLACE "\n([A-Z][a-z ]+:)" "\n.PP\n\\\\fI\\1\\\\fR" text "${text}")
    string(REGEX REPLACE "\n\n+" "\n.PP\n" text "${text}")
    string(REPLACE "\n.PP\n.PP" "\n.PP" text "${text}")
    string(REPLACE "-" "\\-" text "${text}")
    list(JOIN ARGN " " command)
    if(ARGC EQUAL 1)
        set(command DESCRIPTION)
    endif()
    string(APPEND page ".SH \"${command}\"${text}")

    string(REGEX MATCH "\nSubcommands:(\n  [^\n]+)+" listed "${help}")
    string(REGEX MATCHALL "\n  [a-z][a-z-]*" names "${listed}")
    foreach(name IN LISTS names)
        string(STRIP "${name}" name)
        add_help(${ARGN} ${name})
    endforeach()
    set(page "${page}" PARENT_SCOPE)
endfunction()

function(write_page program summary other)
    string(TOUPPER ${program} title)
    set(page ".TH ${title} 1 \"\" \"Lamina ${VERSION}\"\n.nh\n.ad l\n.SH NAME\n${program} \\- ${summary}\n")
    add_help(${program})
    string(APPEND page ".SH FILES\nPREFIX is /usr for the Debian package.\n"
           ".TP\nPREFIX/share/lamina/samples\nA network and tsunami scenarios.\n"
           ".TP\nPREFIX/share/doc/lamina\nThe manual.\n"
           ".TP\n~/.cache/lamina\nTimings, compiled kernels and fetched models.\n"
           ".TP\n~/.local/state/lamina\nThe window's unsaved results, and runs for other machines.\n"
           ".TP\n~/.config/lamina/hosts\nThe hosts that have been added.\n"
           ".SH SEE ALSO\n.BR ${other} (1)\n")
    set(file ${BUILD}/man/${program}.1)
    file(WRITE ${file} "${page}")
    file(ARCHIVE_CREATE OUTPUT ${file}.gz PATHS ${file} FORMAT raw COMPRESSION GZip COMPRESSION_LEVEL 9)
endfunction()

if(WINDOW)
    write_page(lamina "workbench for neural networks and tsunamis on mixed hardware" lamina-cli)
endif()
write_page(lamina-cli "run neural networks and tsunamis without a display" lamina)
