# Installs the libraries, the headers and the command. Every installed file finds the others by a relative path.

include(CMakePackageConfigHelpers)

install(TARGETS ndpress_shared ndpress_static EXPORT ndpress)
install(DIRECTORY include/ TYPE INCLUDE)
if(NDPRESS_BUILD_COMMAND)
    install(PROGRAMS "${cargo_command}" TYPE BIN)
endif()

set(config_folder "${CMAKE_INSTALL_LIBDIR}/cmake/ndpress")
install(EXPORT ndpress NAMESPACE ndpress:: FILE ndpress-targets.cmake DESTINATION "${config_folder}")
write_basic_package_version_file(ndpress-config-version.cmake COMPATIBILITY AnyNewerVersion)
install(FILES cmake/ndpress-config.cmake "${PROJECT_BINARY_DIR}/ndpress-config-version.cmake"
        DESTINATION "${config_folder}")

file(RELATIVE_PATH pc_to_include "${CMAKE_INSTALL_FULL_LIBDIR}/pkgconfig" "${CMAKE_INSTALL_FULL_INCLUDEDIR}")
list(JOIN system_libraries " -l" pc_system_libraries)
configure_file(cmake/ndpress.pc.in ndpress.pc @ONLY)
install(FILES "${PROJECT_BINARY_DIR}/ndpress.pc" DESTINATION "${CMAKE_INSTALL_LIBDIR}/pkgconfig")

set(licences "${PROJECT_BINARY_DIR}/licenses")
add_custom_command(OUTPUT "${licences}/README"
    COMMAND "${CMAKE_COMMAND}" "-DCARGO=${NDPRESS_CARGO}" "-DRUSTC=${NDPRESS_RUSTC}"
            "-DTARGET_TRIPLE=${NDPRESS_CARGO_TARGET}" "-DOUTPUT=${licences}" -P cmake/GatherLicences.cmake
    WORKING_DIRECTORY "${PROJECT_SOURCE_DIR}"
    DEPENDS ndpress_cargo Cargo.lock cmake/GatherLicences.cmake
    VERBATIM)
add_custom_target(ndpress_licences ALL DEPENDS "${licences}/README")
install(FILES LICENSE TYPE DOC)
install(DIRECTORY "${licences}" docs/ TYPE DOC)

if(PROJECT_IS_TOP_LEVEL)
    set(CPACK_GENERATOR TGZ)
    if(CMAKE_SYSTEM_NAME STREQUAL "Linux")
        list(APPEND CPACK_GENERATOR DEB)
    endif()
    string(TOLOWER "ndpress-${PROJECT_VERSION}-${CMAKE_SYSTEM_NAME}-${CMAKE_SYSTEM_PROCESSOR}" CPACK_PACKAGE_FILE_NAME)
    set(CPACK_PACKAGE_CONTACT "The ndpress project")
    set(CPACK_PACKAGE_VENDOR "The ndpress project")
    set(CPACK_PACKAGE_DESCRIPTION "The C and C++ library, its headers and CMake package, and the ndpress command.")
    set(CPACK_RESOURCE_FILE_LICENSE "${PROJECT_SOURCE_DIR}/LICENSE")
    set(CPACK_STRIP_FILES ON)
    set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
    set(CPACK_DEBIAN_PACKAGE_SECTION science)
    # The version of glibc that is needed is that of the symbols in use, so it depends on the building machine.
    if(NOT CMAKE_CROSSCOMPILING)
        set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
    endif()
    # Also runs ldconfig when the package is installed.
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS ON)
    set(CPACK_DEBIAN_PACKAGE_GENERATE_SHLIBS_POLICY ">=")
    include(CPack)
endif()
