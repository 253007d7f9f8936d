# Builds a release's own harness, on that release's headers, against today's library. `scripts/test released` drives it.
#
#   cmake -S c_tests/abi -B FOLDER -DRELEASE_SOURCE=<the release's source> -DLIBRARY=<libndpress.so>
cmake_minimum_required(VERSION 3.21)
project(released C CXX)
enable_testing()

# The harness finds its headers and files through this variable, and expects these two targets.
set(PROJECT_SOURCE_DIR "${RELEASE_SOURCE}")
add_library(ndpress::ndpress SHARED IMPORTED)
set_target_properties(ndpress::ndpress PROPERTIES IMPORTED_LOCATION "${LIBRARY}")
add_custom_target(ndpress_shared)

include("${RELEASE_SOURCE}/cmake/Strict.cmake")
add_subdirectory("${RELEASE_SOURCE}/c_tests" harness)
