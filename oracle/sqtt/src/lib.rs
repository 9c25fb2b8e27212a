//! A pure-Rust decoder and encoder of AMD GPU thread traces.
