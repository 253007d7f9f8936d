# Copies the licence files of every crate that is linked in to OUTPUT, and lists the crates in OUTPUT/README.
#
#   cmake -DCARGO=... -DRUSTC=... [-DPACKAGE=...] [-DTARGET_TRIPLE=...] -DOUTPUT=... -P GatherLicences.cmake
#
# PACKAGE is the workspace's crate to start from, by default the command.

function(run variable)
    execute_process(COMMAND ${ARGN} OUTPUT_VARIABLE output OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
    set(${variable} "${output}" PARENT_SCOPE)
endfunction()

set(ENV{RUSTC} "${RUSTC}")
if(NOT PACKAGE)
    set(PACKAGE ndpress-cli)
endif()
if(NOT TARGET_TRIPLE)
    run(TARGET_TRIPLE "${RUSTC}" --print host-tuple)
endif()
run(metadata "${CARGO}" metadata --quiet --locked --format-version 1 --filter-platform ${TARGET_TRIPLE})
run(tree "${CARGO}" tree --quiet --locked --package ${PACKAGE} --target ${TARGET_TRIPLE} --edges normal,no-proc-macro
    --prefix none --no-dedupe --format "{p}: {l}")
string(REPLACE "\n" ";" crates "${tree}")
list(FILTER crates EXCLUDE REGEX "^ndpress")
list(REMOVE_DUPLICATES crates)
list(SORT crates)
string(REGEX MATCHALL "\"manifest_path\":\"[^\"]*" folders "${metadata}")
list(TRANSFORM folders REPLACE "^\"manifest_path\":\"(.*)[/\\]Cargo.toml$" "\\1")
foreach(folder IN LISTS folders)
    get_filename_component(name "${folder}" ABSOLUTE)
    get_filename_component(name "${name}" NAME)
    set("folder_of_${name}" "${folder}")
endforeach()

file(REMOVE_RECURSE "${OUTPUT}")
foreach(crate IN LISTS crates)
    string(REGEX REPLACE "^([^ ]+) v([^ :]+).*" "\\1;\\1-\\2" names "${crate}")
    list(GET names 0 bare)
    list(GET names 1 name)
    # `cargo vendor` leaves the version out of a folder's name.
    set(folder "${folder_of_${name}}")
    if(NOT folder)
        set(folder "${folder_of_${bare}}")
    endif()
    if(NOT folder)
        message(FATAL_ERROR "The source of ${crate} was not found")
    endif()
    # Also in subfolders, where zstd-sys has that of the C library.
    file(GLOB_RECURSE files RELATIVE "${folder}" "${folder}/*")
    list(FILTER files INCLUDE REGEX "(^|/)(LICEN[CS]E|[Ll]icen[cs]e|UNLICENSE|COPYING|COPYRIGHT|NOTICE)[^/]*$")
    foreach(file IN LISTS files)
        configure_file("${folder}/${file}" "${OUTPUT}/${name}/${file}" COPYONLY NO_SOURCE_PERMISSIONS)
    endforeach()
endforeach()

list(JOIN crates "\n" lines)
file(WRITE "${OUTPUT}/README"
    "ndpress contains Rust's standard library (MIT OR Apache-2.0) and these crates. The licence files that each\n"
    "ships are in the folder of its name. The text of Apache-2.0 is also in ../LICENSE.\n\n${lines}\n")
