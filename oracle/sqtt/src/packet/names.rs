//! The vocabulary of packets, shared by all architectures.

use std::fmt;

macro_rules! names {
    ($(#[$doc:meta])* $name:ident { $($variant:ident $text:literal $meaning:literal,)* }) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum $name {
            $(#[doc = $meaning] $variant,)*
        }

        impl $name {
            /// Its name in the text form.
            pub const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(self.name())
            }
        }
    };
}

names! {
    /// What a packet says.
    Kind {
        Header "header" "The traced unit and the rates of its arithmetic.",
        Nop "nop" "Padding.",
        Time "time" "Only a delta.",
        MediumTime "medium_time" "Only a wider delta.",
        Timestamp "timestamp" "A long delta, a reading of a clock, or a mark of lost packets.",
        Misc "misc" "Loss, context saves and stalls of the trace; on gfx9 also deltas.",
        Reg "reg" "A register write.",
        RegCs "reg_cs" "A write to a compute register.",
        RegCsPriv "reg_cs_priv" "A write to a privileged compute register.",
        RegInit "reg_init" "A write that starts work.",
        Event "event" "A pipeline event.",
        EventSync "event_sync" "A pipeline event with a number.",
        EventCs "event_cs" "A compute event.",
        EventGfx "event_gfx" "A graphics event.",
        WaveStart "wave_start" "A wave takes a slot, or its context is saved or restored.",
        WaveStartExt "wave_start_ext" "The same, with its workgroup.",
        Extension "extension" "A further byte of the `wave_start_ext` before it.",
        WaveAlloc "wave_alloc" "A wave gets export space.",
        WaveEnd "wave_end" "A wave leaves its slot.",
        WaveReady "wave_ready" "Waves that could issue and have not.",
        Issue "issue" "What each slot of a gfx9 SIMD did in this cycle.",
        Inst "inst" "An instruction and its kind.",
        Valu "valu" "A one-cycle vector instruction.",
        ImmOne "imm_one" "One wave ran an instruction that needs no execution unit.",
        Immediate "immediate" "Several waves did.",
        NewPc "new_pc" "Where an indirect jump went.",
        ShaderData "shader_data" "A word from `s_ttracedata`.",
        ShaderDataShort "shader_data_short" "A byte from `s_ttracedata_imm`.",
        Perf "perf" "Four performance counters.",
        UtilCounter "util_counter" "Utilisation counters.",
        ExecPopcount1 "exec_popcount1" "A count of active lanes.",
        ExecPopcount3 "exec_popcount3" "Three of them.",
        AluExec "alu_exec" "An arithmetic unit finished an instruction.",
        VmemExec "vmem_exec" "The memory unit did.",
        LdsConfig "lds_config" "How local memory is split.",
        Unknown "unknown" "A byte with which no packet starts.",
    }
}

names! {
    /// A named range of bits in a packet.
    Field {
        Delta "delta" "Time since the previous packet: cycles, or on gfx9 units of 4 cycles.",
        Version "version" "The format's version; on gfx9, the generation.",
        Signature "signature" "0 or 0x11 in a gfx9 header.",
        SimdMask "simd_mask" "The traced SIMDs.",
        ShaderEngine "shader_engine" "The shader engine.",
        DoubleBuffer "double_buffer" "The trace was written to two buffers in turn.",
        DpRate "dp_rate" "One more than the logarithm of the cycles of a 64-bit float operation.",
        DpDerate "dp_derate" "The logarithm of a further factor for some of them.",
        NoBarrierWait "no_barrier_wait" "`s_barrier_wait` may leave no packet.",
        ExecTracking "exec_tracking" "Active lanes are traced.",
        FastTrans "fast_trans" "Transcendental instructions take half the time.",
        ShaderArray "sa" "The shader array.",
        Cu "cu" "The compute unit; from gfx10, the workgroup processor.",
        Simd "simd" "The SIMD.",
        Slot "slot" "The wave slot.",
        Slots "slots" "A bit for each of slots 0 to 15; in `issue`, two for each of 0 to 9.",
        Me "me" "The micro engine. gfx9 register writes hold its inverse.",
        Pipe "pipe" "The pipe.",
        Queue "queue" "The queue.",
        Count "count" "Active lanes; above 64, a code for a context save or restore.",
        Workgroup "workgroup" "The workgroup.",
        Last "last" "The last wave of its workgroup.",
        DynamicVgpr "dynamic_vgpr" "The wave allocates vector registers as it runs.",
        Op "op" "The kind of instruction.",
        Half "half" "The upper half of a 64-lane wave.",
        Code "code" "A gfx1250 `valu`'s delta and its wave's rank among the recent ones.",
        Address "address" "A register's number, or a byte address divided by 4.",
        Error "error" "The address is not valid.",
        Value "value" "The payload.",
        Exec "exec" "The word is an execution mask, not a shader's data.",
        Privileged "privileged" "A trap handler wrote it.",
        Compute "compute" "The register is a compute register.",
        Valid "valid" "The write reached its register.",
        Vmid "vmid" "The address space.",
        Type "type" "Which of its kind the packet is.",
        Id "id" "The event's number.",
        BottomOfPipe "bop" "Seen at the bottom of the pipe.",
        Realtime "realtime" "The value is a reading of the constant-rate clock.",
        Lost "lost" "Packets were lost.",
        SpmSample "spm_sample" "Streaming counters were sampled.",
        GcRinse "gc_rinse" "The graphics core was rinsed.",
        SaveContext "save_context" "The waves are about to be saved.",
        StallBegin "stall_begin" "The trace began to hold up the shaders.",
        StallEnd "stall_end" "It stopped doing so.",
        DidtBegin "didt_begin" "A stall against a current surge began.",
        DidtEnd "didt_end" "It ended.",
        ClusterFirst "cluster_first" "The next wave is the first of a cluster.",
        ClusterLast "cluster_last" "The next wave is the last of a cluster.",
        Cluster "cluster" "The cluster.",
        Bank "bank" "Which four counters.",
        Counter0 "counter0" "The first counter.",
        Counter1 "counter1" "The second.",
        Counter2 "counter2" "The third.",
        Counter3 "counter3" "The fourth.",
    }
}
