# cmake -DFILES=LIST -DRELEASE=VERSION -DOUTPUT=HEADER -P ProtocolVersion.cmake
set(version "")
foreach(file IN LISTS FILES)
    file(MD5 ${file} hash)
    string(MD5 version ${version}${hash})
endforeach()
string(SUBSTRING ${version} 0 8 version)
file(WRITE ${OUTPUT} "#pragma once\n#define LAMINA_PROTOCOL_RELEASE \"${RELEASE}\"\n#define LAMINA_PROTOCOL \"${version}\"\n")
