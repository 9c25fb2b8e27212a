//! Cross-checks of thread-trace decoders.
