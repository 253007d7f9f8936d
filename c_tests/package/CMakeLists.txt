# A user's project. It finds an installed ndpress, or with NDPRESS_GIT fetches and builds one. `run` drives it.
cmake_minimum_required(VERSION 3.21)
project(user C CXX)
enable_testing()

if(NDPRESS_GIT)
    include(FetchContent)
    FetchContent_Declare(ndpress GIT_REPOSITORY "${NDPRESS_GIT}" GIT_TAG main)
    FetchContent_MakeAvailable(ndpress)
else()
    find_package(ndpress 0.1 CONFIG REQUIRED)
endif()

foreach(library ndpress static)
    add_executable(c_${library} round_trip.c)
    add_executable(cpp_${library} ../../examples/checkpoint.cpp)
    # The library must raise this by itself.
    set_target_properties(cpp_${library} PROPERTIES CXX_STANDARD 11)
    foreach(program c_${library} cpp_${library})
        target_link_libraries(${program} PRIVATE ndpress::${library})
        add_test(NAME ${program} COMMAND ${program})
    endforeach()
endforeach()

# The static library also goes into a user's shared one.
add_library(plugin SHARED round_trip.c)
target_link_libraries(plugin PRIVATE ndpress::static)
