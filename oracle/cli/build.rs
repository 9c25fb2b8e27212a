//! Has Cargo notice a file that is added to the built-in corpus, which `include_dir!` cannot.

fn main() {
    println!("cargo::rerun-if-changed=built-in");
}
