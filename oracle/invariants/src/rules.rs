//! The rules about values that no sound run has.

rocprof_oracle_findings::rules! {
    ZERO_ID = Error "invariant/zero-id" {
        meaning: "A process, thread, queue, kernel, dispatch or correlation id is 0.",
        cause: "The profiler did not fill the field in, so the record cannot be tied to others.",
    }
    SHARED_CORRELATION = Error "invariant/shared-correlation-id" {
        meaning: "Two calls of one process have the same correlation id.",
        cause: "An id was reused or read after its release, so work is put down to the wrong call.",
    }
    ANCESTOR = Warning "invariant/ancestor" {
        meaning: "A call's ancestor is the call itself, or one that began later.",
        cause: "The profiler's stack of correlation ids is out of step on that thread.",
    }
    DISPATCH_GAP = Warning "invariant/dispatch-gap" {
        meaning: "Dispatch ids are missing between 1 and the highest.",
        cause: "Kernels were lost, or a kernel filter or a pause left them out.",
    }
    IMPOSSIBLE_TIME = Error "invariant/impossible-time" {
        meaning: "A time is 0, has wrapped, or is over a second outside the life of its process. The wrapped first sample of a Perfetto track is a warning.",
        cause: "It was never set, was cut to fewer bits, or is on another clock.",
    }
    OUTSIDE_LIFETIME = Warning "invariant/outside-lifetime" {
        meaning: "A record lies up to a second before profiling began or after it ended.",
        cause: "The GPU's clock is mapped badly, or a thread ran on while the profiler shut down.",
    }
    NO_DURATION = Error "invariant/no-duration" {
        meaning: "A kernel takes no time. For other work, and for Perfetto's moved kernels, it is a warning.",
        cause: "The hardware's times were not read, or one was stored for both.",
    }
    REPEATED_TIMES = Warning "invariant/repeated-times" {
        meaning: "Consecutive kernels on one GPU have the same start and the same end.",
        cause: "They were given the times of one completion signal.",
    }
    CROSSING_CALLS = Warning "invariant/crossing-calls" {
        meaning: "A call begins inside another of its thread, and ends after it.",
        cause: "One of them has a wrong thread or time.",
    }
    BEFORE_LAUNCH = Warning "invariant/before-launch" {
        meaning: "GPU work starts more than a millisecond before the call that launched it.",
        cause: "It has stale times or another call's id, or the GPU's clock is mapped badly.",
    }
    LAUNCH_IDS = Warning "invariant/launch-ids" {
        meaning: "Work names another thread than the call that launched it, or a kernel has lost that call's stream.",
        cause: "The record was filled in on a thread of the runtime, or has another call's correlation id.",
    }
    WRONG_AGENT = Error "invariant/wrong-agent" {
        meaning: "A kernel or scratch memory is on a CPU or on no agent, or a copy or allocation has no agent.",
        cause: "The profiler mixed up the numberings of agents.",
    }
    UNLIKELY_AGENT = Warning "invariant/unlikely-agent" {
        meaning: "A record's agent is not in the table of agents, or is not that of its queue or code object.",
        cause: "The record names the wrong GPU, or the table is from another run.",
    }
    LAUNCH_SIZE = Error "invariant/launch-size" {
        meaning: "A grid or workgroup is empty, or larger than a dispatch can be.",
        cause: "The sizes were swapped, or read from a packet that had been overwritten.",
    }
    KERNEL_LIMITS = Warning "invariant/kernel-limits" {
        meaning: "A kernel's grid, LDS or registers exceed what its GPU lists, or its LDS is less than its symbol's.",
        cause: "A size or count was decoded wrongly, or the driver understates the GPU.",
    }
    UNNAMED_KERNEL = Warning "invariant/unnamed-kernel" {
        meaning: "A kernel has no name.",
        cause: "Its symbol was not registered, or its code object was unloaded too early.",
    }
    NO_KERNELS = Warning "invariant/no-kernels" {
        meaning: "Calls launch kernels, and the run holds no kernel.",
        cause: "The profiler lost them all, or --kernel-trace was not given. With --output-config the run says which.",
    }
    CALL_WITHOUT_WORK = Warning "invariant/call-without-work" {
        meaning: "A call that launches a kernel, copies or allocates has no record of that, though others have.",
        cause: "The record was lost, the call failed, or a filter or a pause left it out.",
    }
    COPY_DIRECTION = Error "invariant/copy-direction" {
        meaning: "A copy's direction does not fit the types of its agents.",
        cause: "Source and destination were swapped, or the direction was worked out from other agents.",
    }
    MEMORY_SIZE = Warning "invariant/memory-size" {
        meaning: "A copy or allocation has no bytes or no address, or more bytes than is likely. Past what any GPU can have, it is an error.",
        cause: "The field was not set or has wrapped, or the call failed.",
    }
    UNPAIRED_MEMORY = Warning "invariant/unpaired-memory" {
        meaning: "An address is freed without an allocation, or allocated again without a free.",
        cause: "A record was lost or has a wrong address, or the other half came while nothing was traced.",
    }
    UNPAIRED_SCRATCH = Warning "invariant/unpaired-scratch" {
        meaning: "Allocations and frees of a queue's scratch memory do not alternate.",
        cause: "A record was lost or names a wrong queue, or the runtime grew the memory without a free.",
    }
    AGENT_TABLE = Error "invariant/agent-table" {
        meaning: "A GPU has no SIMDs, a CPU has some, or two agents share a number. Other contradictions are a warning.",
        cause: "The profiler misread the driver's topology.",
    }
    WRONG_KIND = Error "invariant/wrong-kind" {
        meaning: "A record's kind is that of another category, or its operation is NONE.",
        cause: "It went to the wrong buffer, or the table of names is of another release.",
    }
    SYMBOL_TABLE = Error "invariant/symbol-table" {
        meaning: "A kernel symbol names no code object, or a host function no kernel. One that names a kernel of another name is a warning.",
        cause: "An entry was lost, or the ids are off.",
    }
    MISSING_FILE = Warning "invariant/missing-file" {
        meaning: "A thread trace or saved code object that the run lists is not there.",
        cause: "It was not written, or was not kept with the run.",
    }
    COUNTER_VALUE = Error "invariant/counter-value" {
        meaning: "A counter is negative, has wrapped, or is not a number. A negative derived metric or memory track is a warning.",
        cause: "Two readings were subtracted in the wrong order, or the result buffer was not written.",
    }
    ALL_COUNTERS_ZERO = Warning "invariant/all-counters-zero" {
        meaning: "Every counter is 0 in every dispatch.",
        cause: "Nothing was counted, as on a Radeon outside its stable power state, or the workload causes none of the events.",
    }
    CYCLES = Warning "invariant/cycles" {
        meaning: "GRBM_COUNT or GRBM_GUI_ACTIVE is more than the GPU's clock gives in the kernel's time.",
        cause: "The counter was not reset or is another's, or the kernel's times are wrong.",
    }
    COUNTER_KERNEL = Error "invariant/counter-kernel" {
        meaning: "A counter record and the kernel of its dispatch id differ in ids or sizes. Different times, or two records that differ, are a warning.",
        cause: "The values were put down to another dispatch.",
    }
    MISSING_COUNTERS = Warning "invariant/missing-counters" {
        meaning: "A dispatch lacks counters or replay passes that others have, or has counters and no kernel, or no dispatch has a counter that was asked for.",
        cause: "Records were lost, or a kernel filter or groups of counters left them out.",
    }
    REPLAY_PASSES = Error "invariant/replay-passes" {
        meaning: "The replay passes of a dispatch are not numbered from 0 without gap or repeat.",
        cause: "A pass was lost, or recorded twice.",
    }
    TORN_SAMPLE = Error "invariant/torn-sample" {
        meaning: "A PC sample has only some of its dispatch id, correlation id and instruction. Under one in a thousand is a warning.",
        cause: "It was read while the trap handler wrote it, or its code object was not found.",
    }
    BLANK_SAMPLES = Warning "invariant/blank-samples" {
        meaning: "Most PC samples have no dispatch, or no active lane.",
        cause: "The samples were not filled in, or the GPU ran mostly the runtime's own kernels.",
    }
    SAMPLE_HARDWARE = Error "invariant/sample-hardware" {
        meaning: "A PC sample's SIMD, wave slot or wave count is beyond the GPU's. A chiplet or exec mask beyond it is a warning.",
        cause: "A hardware register was decoded with another architecture's layout.",
    }
    SAMPLE_STATE = Error "invariant/sample-state" {
        meaning: "A PC sample's instruction type does not fit its mnemonic. A stall reason or arbiter state that does not is a warning.",
        cause: "The program counter is off by an instruction, or the snapshot was decoded wrongly.",
    }
    SAMPLE_KERNEL = Warning "invariant/sample-kernel" {
        meaning: "A PC sample's dispatch has no kernel, or one with another correlation id, time or grid.",
        cause: "The sample was put down to another dispatch, or is on another clock.",
    }
    GRAPH = Error "invariant/graph" {
        meaning: "A graph launch has no graph id, or its graph has more kernels than its launches count. Fewer, or a node of no graph, are a warning.",
        cause: "Kernels were lost, or put down to another graph.",
    }
    REALTIME = Error "invariant/realtime" {
        meaning: "A thread trace's realtime clock stands still, or gives a shader clock of 10 GHz or more. A step backwards is a warning.",
        cause: "A timestamp packet was damaged or decoded wrongly, or the stated frequency is wrong. The clock also steps back where buffers were joined, and when it wraps.",
    }
    COUNTER_UNIT = Warning "invariant/trace-counters" {
        meaning: "A thread trace has counter samples, and none from the compute unit whose waves it traced.",
        cause: "The counters were set up for another unit, or their events never occurred on that one.",
    }
}
