# Each .c or .cpp file here is one program, and each `TEST(name)` in it one test, `<file>.<name>`, with the file's
# name as its label. A program runs the test that its argument names, or all of them.

find_package(Threads REQUIRED)

add_library(test_support STATIC support/arrays.c support/check.c support/files.c support/status.c
                                support/xor_codec.c)
target_include_directories(test_support PUBLIC support PUBLIC "${PROJECT_SOURCE_DIR}/include")
target_compile_definitions(test_support PUBLIC "NDPRESS_SOURCE_DIR=\"${PROJECT_SOURCE_DIR}\"")
target_link_libraries(test_support PUBLIC Threads::Threads $<$<BOOL:${UNIX}>:m>)

# Adds the program test_${suite}, which links the other arguments, and its tests.
function(ndpress_add_tests source)
    get_filename_component(suite "${source}" NAME)
    string(REGEX REPLACE "\\.c$" "" suite "${suite}")
    string(REPLACE "." "_" suite "${suite}")

    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${source}")
    file(STRINGS "${source}" cases REGEX "^TEST\\(")
    string(REGEX MATCHALL "TEST\\([A-Za-z0-9_]+\\)" cases "${cases}")
    list(JOIN cases " " case_list)
    configure_file("${PROJECT_SOURCE_DIR}/c_tests/support/main.c.in" ${suite}_main.c @ONLY)

    add_executable(test_${suite} "${source}" "${CMAKE_CURRENT_BINARY_DIR}/${suite}_main.c")
    target_link_libraries(test_${suite} PRIVATE test_support ${ARGN})
    list(TRANSFORM cases REPLACE "TEST\\((.*)\\)" "\\1")
    foreach(case IN LISTS cases)
        add_test(NAME ${suite}.${case} COMMAND test_${suite} ${case})
        set_tests_properties(${suite}.${case} PROPERTIES LABELS ${suite} SKIP_RETURN_CODE 77 TIMEOUT 300)
    endforeach()
    set(suite ${suite} PARENT_SCOPE)
endfunction()

# `cmake --build . --target memcheck` runs each program under valgrind. The default context's threads outlive main,
# so their memory is only "possibly" lost.
add_custom_target(memcheck)
set(valgrind valgrind --quiet --error-exitcode=1 --leak-check=full --show-leak-kinds=definite,indirect
             --errors-for-leak-kinds=definite,indirect)

file(GLOB sources CONFIGURE_DEPENDS *.c *.cpp)
foreach(source IN LISTS sources)
    ndpress_add_tests("${source}" ndpress::ndpress)
    add_custom_target(memcheck_${suite} COMMAND ${valgrind} $<TARGET_FILE:test_${suite}> VERBATIM)
    add_dependencies(memcheck memcheck_${suite})
endforeach()

if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
    add_subdirectory(linux)
endif()
