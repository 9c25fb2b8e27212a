//! Checks that the output formats of a rocprofv3 run agree.
