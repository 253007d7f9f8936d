# Makes ndpress::ndpress and ndpress::static from cargo's archive. They export the functions of ndpress.h.

set(header "${PROJECT_SOURCE_DIR}/include/ndpress.h")
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS "${header}")
file(STRINGS "${header}" declarations REGEX "^[a-z][^(]*[ *]ndpress_[a-z0-9_]+\\(")
string(REGEX MATCHALL "ndpress_[a-z0-9_]+\\(" exports "${declarations}")
list(TRANSFORM exports REPLACE "\\($" "")

# Writes the exported names to a file, each on a line between `before` and `after`.
function(ndpress_write_exports path opening before after closing)
    list(JOIN exports "${after}\n${before}" lines)
    file(CONFIGURE OUTPUT "${path}" CONTENT "@opening@@before@@lines@@after@\n@closing@" @ONLY)
endfunction()

set(stem "${PROJECT_BINARY_DIR}/ndpress")
if(CMAKE_EXECUTABLE_FORMAT STREQUAL "ELF")
    # One object in which all else is local, so that the static library links beside the host's own zstd and beside
    # other Rust libraries. Section groups are dissolved, or the linker would merge ours with theirs. Unused
    # references are stripped, since ld makes weak ones strong, and another Rust library may count on their weakness.
    ndpress_write_exports("${stem}.roots" "" "--require-defined=" "" "")
    ndpress_write_exports("${stem}.symbols" "" "" "" "")
    find_program(NDPRESS_LINKER NAMES ${_CMAKE_TOOLCHAIN_PREFIX}ld.bfd REQUIRED DOC "GNU ld, for a partial link")
    add_custom_command(OUTPUT "${stem}.o"
        COMMAND "${NDPRESS_LINKER}" -r --gc-sections --force-group-allocation --strip-debug "@${stem}.roots"
                "${cargo_archive}" -o "${stem}.o"
        COMMAND "${CMAKE_OBJCOPY}" "--keep-global-symbols=${stem}.symbols" --strip-unneeded --remove-section=.llvmbc
                --remove-section=.llvmcmd "${stem}.o"
        DEPENDS ndpress_cargo "${cargo_archive}" "${stem}.roots"
        VERBATIM)
    add_custom_target(ndpress_object DEPENDS "${stem}.o")
    add_library(ndpress_shared SHARED "${stem}.o")
    add_library(ndpress_static STATIC "${stem}.o")
    add_dependencies(ndpress_shared ndpress_object)
    add_dependencies(ndpress_static ndpress_object)

    ndpress_write_exports("${stem}.map" "{\nglobal:\n" "    " ";" "local: *;\n};\n")
    # Without nodelete, dlclose would unmap the code that the pool's threads are running.
    target_link_options(ndpress_shared PRIVATE
        "LINKER:--version-script=${stem}.map" LINKER:--gc-sections LINKER:-z,nodelete LINKER:-z,defs)
else()
    # macOS and Windows; untested. The static library is cargo's, with all of its symbols.
    file(CONFIGURE OUTPUT "${stem}.c" CONTENT "typedef int ndpress_is_written_in_rust;\n")
    add_library(ndpress_shared SHARED "${stem}.c")
    add_library(ndpress_static STATIC "${stem}.c")
    add_dependencies(ndpress_shared ndpress_cargo)
    add_dependencies(ndpress_static ndpress_cargo)
    set_source_files_properties("${stem}.c" PROPERTIES OBJECT_DEPENDS "${cargo_archive}")
    add_custom_command(TARGET ndpress_static POST_BUILD
        COMMAND "${CMAKE_COMMAND}" -E copy "${cargo_archive}" "$<TARGET_FILE:ndpress_static>" VERBATIM)

    target_link_libraries(ndpress_shared PRIVATE "${cargo_archive}")
    if(APPLE)
        ndpress_write_exports("${stem}.symbols" "" "_" "" "")
        target_link_options(ndpress_shared PRIVATE "LINKER:-exported_symbols_list,${stem}.symbols" LINKER:-dead_strip)
    else()
        ndpress_write_exports("${stem}.def" "EXPORTS\n" "    " "" "")
        target_sources(ndpress_shared PRIVATE "${stem}.def")
    endif()
endif()

# The ABI only grows, so the SONAME never changes.
set_target_properties(ndpress_shared PROPERTIES
    OUTPUT_NAME ndpress EXPORT_NAME ndpress VERSION ${PROJECT_VERSION} SOVERSION 0)
set_target_properties(ndpress_static PROPERTIES EXPORT_NAME static)
# With MSVC, ndpress.lib is the DLL's import library.
if(NOT MSVC)
    set_target_properties(ndpress_static PROPERTIES OUTPUT_NAME ndpress)
endif()
target_link_libraries(ndpress_shared PRIVATE ${system_libraries})
target_link_libraries(ndpress_static INTERFACE ${system_libraries})

foreach(library ndpress_shared ndpress_static)
    set_target_properties(${library} PROPERTIES LINKER_LANGUAGE C)
    # For ndpress.hpp. Without the condition, a C project fails to configure if one of its subprojects enables C++.
    target_compile_features(${library} INTERFACE $<$<BOOL:$<CXX_COMPILER_ID>>:cxx_std_17>)
    target_include_directories(${library} INTERFACE
        "$<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include>" "$<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>")
endforeach()

add_library(ndpress::ndpress ALIAS ndpress_shared)
add_library(ndpress::static ALIAS ndpress_static)
