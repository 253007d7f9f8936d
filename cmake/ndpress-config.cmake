# Defines ndpress::ndpress, the shared library, and ndpress::static.
include("${CMAKE_CURRENT_LIST_DIR}/ndpress-targets.cmake")
