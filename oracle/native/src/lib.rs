//! AMD's thread-trace decoder libraries, loaded safely and in a child process.
