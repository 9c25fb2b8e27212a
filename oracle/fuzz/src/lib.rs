//! Generators, differential fuzzing and shrinking of thread traces.
