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
