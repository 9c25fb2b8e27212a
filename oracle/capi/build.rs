//! Keeps the library in memory after `dlclose`.
//!
//! The standard library registers code to run when a calling thread ends, which may be later.

fn main() {
    println!("cargo::rustc-cdylib-link-arg=-Wl,-z,nodelete");
    println!("cargo::rerun-if-changed=build.rs");
}
