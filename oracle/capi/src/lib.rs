//! The Rust thread-trace decoder behind AMD's C ABIs.
