//! The rules on traces, their programs and their decoders.

pub use rocprof_oracle_isa::rules::{ISA_UNREADABLE, NO_DISASSEMBLER, NO_LOAD_ADDRESS};

rocprof_oracle_findings::rules! {
    [ISA_UNREADABLE, NO_DISASSEMBLER, NO_LOAD_ADDRESS]
    UNREADABLE = Error "trace/unreadable" {
        meaning: "A trace is corrupt or not a thread trace, or cannot be read.",
        cause: "The profiler died while writing, the file was damaged in transit, or the ISA \
                belongs to another build of the kernel. `packets` shows the stream at the offset.",
    }
    CUT = Error "trace/cut" {
        meaning: "A trace is empty, or ends inside its header or a packet at a length that the hardware does not write.",
        cause: "The file was truncated: a full disk, a killed profiler or an interrupted copy.",
    }
    POSSIBLY_CUT = Warning "trace/possibly-cut" {
        meaning: "A trace is only a header, or ends abruptly while waves are running.",
        cause: "The trace buffer filled up, or the file was truncated.",
    }
    UNKNOWN_PACKETS = Warning "trace/unknown-packets" {
        meaning: "A trace holds packets that the profile does not know, so some of its records are wrong.",
        cause: "The build that the profile stands for lacks those packets, and the message names a \
                profile that has them. A byte that starts no known packet is damage, or new hardware.",
    }
    EMPTY_CAPTURE = Error "trace/empty-capture" {
        meaning: "No trace of a capture holds a wave or an occupancy record.",
        cause: "Tracing was never switched on, or no kernel ran while it was.",
    }
    DISAGREEMENT = Error "decoder/disagreement" {
        meaning: "Two decoders give different records for the same trace and program, or a library's answer to a probe fits neither setting.",
        cause: "One of them has a bug, or the library behaves like no known release. `reduce` \
                shrinks the trace to a small fixture, and `diff` describes the change.",
    }
    NO_RECORDS = Error "decoder/no-records" {
        meaning: "A decoder reported success and returned nothing, where the other found records.",
        cause: "The library is a stub, or does not support this GPU.",
    }
    CRASH = Error "decoder/crash" {
        meaning: "A decoder crashed.",
        cause: "A bug in the decoder. An abort after `bad_alloc` may only mean that it needs a \
                higher --decoder-memory.",
    }
    HANG = Error "decoder/hang" {
        meaning: "A decoder library did not finish in time.",
        cause: "An endless loop or a deadlock. A slow build may only need a higher \
                --decoder-timeout.",
    }
    EXIT = Error "decoder/exit" {
        meaning: "A decoder library ended the process that called it.",
        cause: "The library calls exit() where it should return a status.",
    }
    FLOOD = Error "decoder/flood" {
        meaning: "A decoder library printed, or delivered, far more than the trace can account for.",
        cause: "An endless loop, or debug output that was left on.",
    }
    UNAVAILABLE = Error "decoder/unavailable" {
        meaning: "A decoder could not be run on a trace, so the trace was not cross-checked.",
        cause: "The machine is out of processes, memory or file descriptors, or a file changed \
                during the check.",
    }
    KNOWN_DEFECTS = Note "decoder/known-defects" {
        meaning: "The library is a release with known defects.",
        cause: "Under that release's profile, the Rust decoder reproduces all but crashes and \
                uninitialised values. `diff --old LIB --new rust@V`, with a later V, shows what \
                they do to your traces.",
    }
    UNKNOWN_RELEASE = Warning "decoder/unknown-release" {
        meaning: "On the probe traces, the library behaves like no known release.",
        cause: "It is a new or a faulty build. The Rust decoder takes the switches that the probes \
                found, unless --profile names others.",
    }
    BEHAVIOUR = Warning "decoder/behaviour" {
        meaning: "A build of the decoder has a switch set otherwise than its release. It is an error if that brings back a known defect, or differs from --profile.",
        cause: "A change in the decoder's source. If it is meant, `probe LIB --save FILE` and \
                `--profile FILE` accept it, and hold later builds to it.",
    }
    UNVERIFIED_PROFILE = Note "decoder/unverified-profile" {
        meaning: "The profile follows upstream's source, and was never run against a library.",
        cause: "A disagreement under this profile may well be the Rust decoder's fault.",
    }
    NOT_INDEPENDENT = Warning "decoder/not-independent" {
        meaning: "The library is this project's own drop-in, so agreeing with it proves nothing.",
        cause: "It was installed under AMD's file name. Name AMD's library with --decoder.",
    }
    RECORDING_UNUSABLE = Error "recording/unusable" {
        meaning: "A recording is damaged, or was made from another trace or another program.",
        cause: "The trace or its ISA changed after `record` ran. Record it again.",
    }
}
