//! Readers and writers of rocprofv3's JSON, Perfetto, OTF2, rocpd and CSV outputs.
