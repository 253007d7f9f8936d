# Builds and runs the examples: those here, and every ```c and ```cpp block of the manual.

function(ndpress_add_example name source)
    add_executable(${name} "${source}")
    target_link_libraries(${name} PRIVATE ndpress::ndpress)
    # A folder of its own, as the examples write files.
    file(MAKE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}.run")
    add_test(NAME example.${name} COMMAND ${name} ${ARGN} WORKING_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/${name}.run")
    set_tests_properties(example.${name} PROPERTIES LABELS examples)
endfunction()

ndpress_add_example(checkpoint checkpoint.cpp)
ndpress_add_example(print_weights print_weights.c ../checkpoint.run/checkpoint.ndp)
set_tests_properties(example.checkpoint PROPERTIES FIXTURES_SETUP checkpoint)
set_tests_properties(example.print_weights PROPERTIES
    FIXTURES_REQUIRED checkpoint PASS_REGULAR_EXPRESSION "bias: float32 .2.: 0.5 -0.25\n")

add_executable(pack_model pack_model.c)
target_link_libraries(pack_model PRIVATE ndpress::ndpress)

if(UNIX)
    # The model has one float, 1.75, which INT8 cuts to 1.
    add_test(NAME example.pack_model COMMAND sh -c [[
        mkdir -p model && echo '{"layers": 1}' >model/config.json &&
        printf '8\0\0\0\0\0\0\0%-56s\0\0\340?' '{"w":{"dtype":"F32","shape":[1],"data_offsets":[0,4]}}' >model/a.safetensors &&
        exec "$@" model model.ndp w=INT8
    ]] sh ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:pack_model>)
    set_tests_properties(example.pack_model PROPERTIES LABELS examples
        PASS_REGULAR_EXPRESSION "largest error 0.75\na.safetensors: 68 to .*config.json: 14 to .*{.layers.: 1}")

    add_test(NAME example.print_weights_of_a_dl4j_model COMMAND sh -c [[
        [ -n "$NDPRESS_CORPUS" ] || { echo "skipped: NDPRESS_CORPUS is not set"; exit 77; }
        exec "$@" "$NDPRESS_CORPUS/dl4j/MLPMoon_Model_RANDOM_INIT_UNTRAINED.zip"
    ]] sh ${CMAKE_CROSSCOMPILING_EMULATOR} $<TARGET_FILE:print_weights>)
    set_tests_properties(example.print_weights_of_a_dl4j_model PROPERTIES LABELS examples SKIP_RETURN_CODE 77
        PASS_REGULAR_EXPRESSION "coefficients: float32 .1..102.: 0.435098 0.0904795 0.21976 -0.138314 ")
endif()

file(GLOB pages CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/README.md" "${PROJECT_SOURCE_DIR}/docs/*.md")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${pages})
foreach(page IN LISTS pages)
    get_filename_component(stem "${page}" NAME_WE)
    file(READ "${page}" rest)
    set(number 0)
    while(rest MATCHES "\n```(c|cpp)\n(.*)")
        math(EXPR number "${number} + 1")
        set(source "${CMAKE_CURRENT_BINARY_DIR}/${stem}-${number}.${CMAKE_MATCH_1}")
        set(rest "${CMAKE_MATCH_2}")
        string(FIND "${rest}" "\n```" end)
        string(SUBSTRING "${rest}" 0 ${end} code)
        file(CONFIGURE OUTPUT "${source}" CONTENT "@code@\n" @ONLY)
        ndpress_add_example(${stem}-${number} "${source}")
    endwhile()
endforeach()
