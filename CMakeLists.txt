cmake_minimum_required(VERSION 3.21)

file(STRINGS Cargo.toml version_line REGEX "^version = \"")
string(REGEX MATCH "[0-9]+\\.[0-9]+\\.[0-9]+" version "${version_line}")
project(ndpress VERSION ${version} LANGUAGES C
        DESCRIPTION "Fast compression and serialization of n-dimensional arrays")

option(NDPRESS_BUILD_COMMAND "Build and install the ndpress command" ${PROJECT_IS_TOP_LEVEL})
include(CMakeDependentOption)
cmake_dependent_option(NDPRESS_BUILD_HDF5_FILTER "Build and install the HDF5 filter" ${PROJECT_IS_TOP_LEVEL} UNIX OFF)
option(NDPRESS_BUILD_TESTS "Build c_tests/ and examples/" ${PROJECT_IS_TOP_LEVEL})
option(NDPRESS_INSTALL "Add the install rules and the packages" ${PROJECT_IS_TOP_LEVEL})
set(NDPRESS_CARGO_PROFILE release CACHE STRING "cargo's profile, whatever CMAKE_BUILD_TYPE is: release or dev")
set(NDPRESS_CARGO_TARGET_DIR "${PROJECT_BINARY_DIR}/cargo" CACHE PATH "Where cargo builds")
set(NDPRESS_CARGO_ARGUMENTS "" CACHE STRING "A list of more arguments for `cargo build`, such as --offline")
set(NDPRESS_CARGO_TARGET "" CACHE STRING "cargo's target triple; empty for this machine")

include(GNUInstallDirs)
include(cmake/Cargo.cmake)
include(cmake/Libraries.cmake)

if(NDPRESS_BUILD_HDF5_FILTER)
    add_subdirectory(hdf5)
endif()

if(NDPRESS_INSTALL)
    include(cmake/Install.cmake)
endif()

if(NDPRESS_BUILD_TESTS)
    enable_language(CXX)
    enable_testing()
    include(cmake/Strict.cmake)
    add_subdirectory(c_tests)
    add_subdirectory(examples)
endif()
