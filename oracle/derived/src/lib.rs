//! Checks of what is derived from a thread trace: viewer files, health and address traces.
