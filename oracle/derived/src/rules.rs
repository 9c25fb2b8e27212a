//! The rules of this crate.

rocprof_oracle_findings::rules! {
    MISMATCH = Error "viewer/mismatch" {
        meaning: "A viewer file differs from a decode of its traces under every profile and switch.",
        cause: "rocprofv3 or its decoder wrote it wrongly, it was edited, or it comes from another \
                capture. A decoder release with no profile, or another ISA, can also cause this.",
    }
    STATISTICS = Error "viewer/statistics" {
        meaning: "An instruction's hit count, latency, stall or idle time in code.json or a CSV \
                  is not the sum over its waves, or the CSV lacks one of these columns.",
        cause: "The writer added up wrongly, or the file and the traces do not belong together.",
    }
    MISSING_FILE = Error "viewer/missing-file" {
        meaning: "A viewer folder lacks a file, or a shader engine that it shows has no trace.",
        cause: "The writer was interrupted, or the capture was copied in part.",
    }
    INSTRUCTION_TEXT = Error "viewer/instruction-text" {
        meaning: "code.json, the statistics CSV and the ISA do not show the same instructions.",
        cause: "A file was edited or written wrongly, or the ISA is of another build.",
    }
    UNCONFIRMED = Warning "viewer/unconfirmed" {
        meaning: "A viewer file differs in something that was only read in AMD's source, and never \
                  seen in the output of a release.",
        cause: "The writer or its decoder is of another revision than the one that was read, or \
                the file is wrong. `check --decoder` with that decoder tells which.",
    }
    INCOMPLETE = Warning "viewer/incomplete" {
        meaning: "A viewer folder lacks its statistics CSV or all its wstates files, which \
                  rocprofv3 writes with it; or a wave file of rocprof v2 is cut.",
        cause: "The writer was interrupted, or only some of the files were kept.",
    }
    OTHER_TOOL = Note "viewer/other-tool" {
        meaning: "A viewer folder is from rocprof v2, and its contents were not checked.",
        cause: "Its files have the same names as rocprofv3's, and another layout.",
    }
    UNLISTED = Warning "viewer/unlisted-file" {
        meaning: "filenames.json does not list a shaderdata file, which is therefore not read.",
        cause: "It is left over from an earlier capture into the same folder.",
    }
    UNREADABLE = Error "viewer/unreadable" {
        meaning: "A viewer file or a statistics CSV is cut or malformed.",
        cause: "The writer was interrupted, the disk was full, or the layout is a new one.",
    }
    NOT_COMPARED = Note "viewer/not-compared" {
        meaning: "Viewer output has no traces beside it, or holds no records of some kind.",
        cause: "Keep the .att files with the output. An older rocprofv3 does not write every \
                kind of record that a newer decoder gives it.",
    }
    UNSTITCHED = Warning "health/unstitched" {
        meaning: "Instructions have no PC, so per-instruction statistics leave them out.",
        cause: "The ISA is not the program that ran, the disassembler did not know some words, \
                the decoder does not know a mnemonic, or packets were lost.",
    }
    SILENT_PC_LOSS = Warning "health/silent-pc-loss" {
        meaning: "The decoder loses PCs and sends no remark, so rocprofv3 shows no warning.",
        cause: "From 0.1.5, STITCH_INCOMPLETE is not sent for a kernel at a raw address.",
    }
    NO_ISA = Warning "health/no-isa" {
        meaning: "No ISA was found, so no instruction has a PC.",
        cause: "Keep the code objects, code.json or an isa.txt beside the traces, or pass --isa \
                or --code-object.",
    }
    MISSING_CODE_OBJECT = Warning "health/missing-code-object" {
        meaning: "A traced kernel starts in code that the ISA does not hold.",
        cause: "Its code object was not saved or copied.",
    }
    OTHER_BUILD = Warning "health/other-build" {
        meaning: "A traced kernel starts where its code object has no kernel.",
        cause: "The file is of another build than the one that ran, or its load address is wrong.",
    }
    MARKERS_NOT_ENABLED = Warning "health/markers-not-enabled" {
        meaning: "A trace lacks the word that enables code object markers, so its PCs stay raw \
                  addresses.",
        cause: "The profiler wrote the word before some shader engines had begun to trace. \
                Release 0.1.2 honours the markers without it; later ones do not.",
    }
    LOST_PACKETS = Warning "health/lost-packets" {
        meaning: "The hardware dropped packets, so times and PCs after that point are unreliable.",
        cause: "The trace needed more bandwidth than there was. Trace fewer SIMDs, shader engines \
                or counters.",
    }
    OPEN_WAVES = Warning "health/open-waves" {
        meaning: "Waves are still running where the trace ends.",
        cause: "The buffer filled up, tracing stopped early, or the file was cut.",
    }
    FULL_BUFFER = Warning "health/full-buffer" {
        meaning: "A trace ends with open waves just where a buffer would end.",
        cause: "The buffer was too small: raise --att-buffer-size, or trace less.",
    }
    ZERO_FILL = Warning "health/zero-fill" {
        meaning: "A trace holds long runs of zero bytes. It is an error if nothing else is there.",
        cause: "The profiler took a wrong write pointer and saved buffer that was never written.",
    }
    HEADER = Warning "health/header" {
        meaning: "A shader engine's header is missing, or differs from those of the others.",
        cause: "The start of the buffer was lost, or files of different captures share a name.",
    }
    LOST_WORD = Error "markers/lost-word" {
        meaning: "An address block is short, so that it would swallow the marker after it.",
        cause: "Shaderdata packets were lost, or the funcmap is of another build.",
    }
    CUT_BLOCK = Error "markers/cut-block" {
        meaning: "A wave's shaderdata ends inside an address block or a marker's payload.",
        cause: "The trace buffer filled up, or words of the wave's last block were lost.",
    }
    UNKNOWN_ID = Warning "markers/unknown-id" {
        meaning: "A marker's id is not in the funcmap.",
        cause: "The program numbers its own markers, a code object is missing or of another \
                build, or lost words made data look like markers.",
    }
    UNBALANCED = Warning "markers/unbalanced" {
        meaning: "A wave leaves a scope that it never entered, or ends inside one.",
        cause: "A marker was lost, tracing began or ended while the wave ran, or some path \
                through the program has no exit marker.",
    }
    AMBIGUOUS = Warning "markers/ambiguous" {
        meaning: "A wave's code object is not known, and the funcmaps disagree about an id.",
        cause: "occupancy.json is missing, or the trace has no code object markers. Name the \
                right file with --code-objects.",
    }
    FUNCMAP = Error "markers/funcmap" {
        meaning: "A code object cannot be read, or its .sqtt_funcmap lacks the wave size. \
                  Malformed or contradictory rows are a warning.",
        cause: "The file is damaged, or the instrumenting compiler wrote a bad table.",
    }
    UNDECODED = Error "markers/undecoded" {
        meaning: "A trace was not decoded to its end, so address traces may be missing.",
        cause: "The trace is damaged, or the decoder failed on it. `check` says more.",
    }
    SOURCES = Error "markers/sources" {
        meaning: "The shaderdata JSON and the raw traces give different address traces.",
        cause: "The viewer files lost or changed words, or name the wrong kernel for a wave.",
    }
}
