# Puts cargo's filter in a folder of its own, since HDF5 loads every library in a folder of plug-ins, and installs it.

set(NDPRESS_HDF5_PLUGIN_DIR "${CMAKE_INSTALL_LIBDIR}/hdf5/plugin" CACHE STRING
    "Where the HDF5 filter is installed, under the prefix unless it is absolute")

get_filename_component(filter_name "${cargo_filter}" NAME)
set(filter "${CMAKE_CURRENT_BINARY_DIR}/plugin/${filter_name}")
add_custom_target(ndpress_hdf5_filter ALL
    COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${cargo_filter}" "${filter}"
    BYPRODUCTS "${filter}"
    VERBATIM)
add_dependencies(ndpress_hdf5_filter ndpress_cargo)

if(NDPRESS_INSTALL)
    install(FILES "${filter}" DESTINATION "${NDPRESS_HDF5_PLUGIN_DIR}")
endif()
