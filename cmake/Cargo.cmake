# Runs cargo. Defines the target ndpress_cargo, its products cargo_archive, cargo_command and cargo_filter, and
# system_libraries, which the archive needs.

find_program(NDPRESS_CARGO cargo PATHS ENV CARGO_HOME "$ENV{HOME}/.cargo" PATH_SUFFIXES bin NO_CMAKE_FIND_ROOT_PATH)
if(NOT NDPRESS_CARGO)
    message(FATAL_ERROR "Building ndpress needs Rust 1.94 or later, but cargo was not found. "
                        "Put it on the PATH, or set NDPRESS_CARGO.")
endif()

set(cargo_arguments build --locked --profile ${NDPRESS_CARGO_PROFILE} --target-dir "${NDPRESS_CARGO_TARGET_DIR}"
                    --package ndpress --features ndpress/capi ${NDPRESS_CARGO_ARGUMENTS})
# cargo runs the rustc on the PATH, which must be its own.
get_filename_component(cargo_folder "${NDPRESS_CARGO}" DIRECTORY)
find_program(NDPRESS_RUSTC rustc HINTS "${cargo_folder}" NO_CMAKE_FIND_ROOT_PATH REQUIRED)
set(cargo_environment "RUSTC=${NDPRESS_RUSTC}")
set(cargo_output "${NDPRESS_CARGO_TARGET_DIR}")

if(NDPRESS_CARGO_TARGET)
    list(APPEND cargo_arguments --target ${NDPRESS_CARGO_TARGET})
    string(APPEND cargo_output "/${NDPRESS_CARGO_TARGET}")
    string(MAKE_C_IDENTIFIER "${NDPRESS_CARGO_TARGET}" triple)
    string(TOUPPER "${triple}" upper_triple)
    list(APPEND cargo_environment "CC_${triple}=${CMAKE_C_COMPILER}" "AR_${triple}=${CMAKE_AR}")
    if(NOT MSVC)
        list(APPEND cargo_environment "CARGO_TARGET_${upper_triple}_LINKER=${CMAKE_C_COMPILER}")
    endif()
elseif(CMAKE_CROSSCOMPILING)
    message(FATAL_ERROR "To cross-compile ndpress, set NDPRESS_CARGO_TARGET to Rust's name for the target, "
                        "as cmake/toolchains/aarch64-linux-gnu.cmake does.")
endif()

if(NDPRESS_CARGO_PROFILE STREQUAL "dev")
    string(APPEND cargo_output "/debug")
else()
    string(APPEND cargo_output "/${NDPRESS_CARGO_PROFILE}")
endif()

set(cargo_archive "${cargo_output}/${CMAKE_STATIC_LIBRARY_PREFIX}ndpress${CMAKE_STATIC_LIBRARY_SUFFIX}")
set(cargo_products "${cargo_archive}")
if(NDPRESS_BUILD_COMMAND)
    list(APPEND cargo_arguments --package ndpress-cli)
    set(cargo_command "${cargo_output}/ndpress${CMAKE_EXECUTABLE_SUFFIX}")
    list(APPEND cargo_products "${cargo_command}")
endif()
if(NDPRESS_BUILD_HDF5_FILTER)
    list(APPEND cargo_arguments --package ndpress-hdf5)
    set(cargo_filter "${cargo_output}/${CMAKE_SHARED_LIBRARY_PREFIX}h5ndpress${CMAKE_SHARED_LIBRARY_SUFFIX}")
    list(APPEND cargo_products "${cargo_filter}")
endif()

# cargo knows best what is out of date, so it always runs. MAKEFLAGS would name a job server that it cannot reach.
add_custom_target(ndpress_cargo ALL
    COMMAND "${CMAKE_COMMAND}" -E env --unset=MAKEFLAGS ${cargo_environment} "${NDPRESS_CARGO}" ${cargo_arguments}
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    BYPRODUCTS ${cargo_products}
    USES_TERMINAL VERBATIM)

# From `rustc --print native-static-libs`, less what every C compiler links.
if(WIN32)
    set(system_libraries kernel32 ntdll userenv ws2_32 dbghelp)
elseif(APPLE)
    set(system_libraries iconv)
else()
    set(system_libraries pthread m ${CMAKE_DL_LIBS})
endif()
