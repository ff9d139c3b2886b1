# Writes the file INPUT to OUTPUT as a C++ string literal. The #line keeps its name in a device compiler's messages.
file(READ ${INPUT} text)
get_filename_component(name ${INPUT} NAME)
file(WRITE ${OUTPUT} "R\"embedded(#line 1 \"${name}\"\n${text})embedded\"\n")
