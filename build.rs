//! Linker flags for the shared library that cargo builds.

use std::env;

fn main() {
    println!("cargo::rerun-if-changed=build.rs");
    let target = |key: &str| env::var(format!("CARGO_CFG_TARGET_{key}")).unwrap_or_default();
    let is_elf = target("FAMILY") == "unix" && target("VENDOR") != "apple";
    if is_elf {
        // `dlclose` must not unmap the code that the pool's threads are running.
        println!("cargo::rustc-link-arg-cdylib=-Wl,-z,nodelete");
    }
}
