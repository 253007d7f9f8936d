# Tests that need Linux's calls.

add_compile_definitions(_DEFAULT_SOURCE)
ndpress_add_tests(memory.c ndpress::ndpress)

# qemu-user cannot start threads in a forked child, and counts its own threads as the program's.
if(NOT CMAKE_CROSSCOMPILING)
    ndpress_add_tests(processes.c ndpress::ndpress)
    ndpress_add_tests(stress.c ndpress::ndpress)
    ndpress_add_tests(unloading.c ${CMAKE_DL_LIBS})
    target_compile_definitions(test_unloading PRIVATE "NDPRESS_LIBRARY=\"$<TARGET_FILE:ndpress::ndpress>\"")
    add_dependencies(test_unloading ndpress_shared)
else()
    message(WARNING "Skipping the tests of forks and of dlclose, which need a real kernel")
endif()

add_test(NAME abi COMMAND "${PROJECT_SOURCE_DIR}/c_tests/abi/check" $<TARGET_FILE:ndpress::ndpress>)
