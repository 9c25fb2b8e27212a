//! The rules on the programs of traces.

rocprof_oracle_findings::rules! {
    ISA_UNREADABLE = Error "isa/unreadable" {
        meaning: "A listing, code object or code.json that a trace needs cannot be read.",
        cause: "The file is cut, corrupt or of another kind, or holds no code. Instructions in it get no PC.",
    }
    NO_DISASSEMBLER = Warning "isa/no-disassembler" {
        meaning: "No llvm-objdump could disassemble a code object that a trace enters.",
        cause: "None is installed, or none knows this GPU. Install ROCm's LLVM or a recent \
                llvm-objdump-N, or name one in ROCPROF_ORACLE_OBJDUMP.",
    }
    NO_LOAD_ADDRESS = Warning "isa/no-load-address" {
        meaning: "A trace runs a kernel at a raw address, and not exactly one code object fits it.",
        cause: "The kernel's code object is missing or is of another build, or several are alike. \
                State the load address with --code-object FILE@0xLOAD.",
    }
}
