//! The made-up records, one step at a time.

use std::sync::Arc;

use super::Sample;
use super::machine::{self, CPU, INIT_TIME, SHADER_ENGINES, STEP_TIME};
use super::random::Random;
use crate::{AgentRef, Category, CounterValue, Event, Extent, KernelSymbol, PcSample};

const AWKWARD_TEXTS: [&str; 8] = [
    "say \"hi\", then; it's done",
    "two\nlines\tand a tab",
    "=HYPERLINK(\"x\")",
    "</script><b>&amp;",
    "",
    "日本語 \u{1b}[31mred\u{202e}",
    "hipMalloc",
    "'-- DROP TABLE x\\",
];
/// Each with what a wave stalls on there.
const INSTRUCTIONS: [(&str, &str); 3] = [
    ("v_fma_f32 v0, v1, v2, v0", "ARBITER_NOT_WIN"),
    ("s_waitcnt vmcnt(0)", "WAITCNT"),
    ("global_load_dword v1, v[2:3], off", "ALU_DEPENDENCY"),
];
const MARKERS: &str = "MARKER_CORE_RANGE_API";
const WAVE_SIZE: u64 = 64;

pub(super) struct Workload {
    sample: Sample,
    random: Random,
    /// Of each GPU.
    symbols: Vec<Vec<Arc<KernelSymbol>>>,
    correlations: u64,
    dispatches: u64,
    // The step that is being made.
    events: Vec<Event>,
    now: u64,
    thread: u64,
    gpu: u64,
    range: u64,
}

impl Workload {
    pub(super) fn new(sample: &Sample) -> Self {
        let gpus = 0..u64::from(sample.gpus.max(1));
        Self {
            sample: sample.clone(),
            random: Random(sample.seed ^ u64::from(sample.rank) << 48),
            symbols: gpus.map(|gpu| machine::symbols(sample, gpu)).collect(),
            correlations: 0,
            dispatches: 0,
            events: Vec::new(),
            now: 0,
            thread: 0,
            gpu: 0,
            range: 0,
        }
    }

    pub(super) fn step(&mut self, step: u64) -> Vec<Event> {
        self.now = INIT_TIME + step * STEP_TIME;
        self.thread = machine::pid(&self.sample) + step % u64::from(self.sample.threads.max(1));
        self.gpu = step % self.symbols.len() as u64;
        self.range = 0;
        let text = match self.sample.awkward {
            true => AWKWARD_TEXTS[step as usize % AWKWARD_TEXTS.len()].to_owned(),
            false => format!("step {}", step % 100),
        };
        let range = self.marker("roctxThreadRangeA", &text);
        self.range = self.correlations;
        // Addresses are used again, with other sizes.
        let (address, bytes) =
            (0x7e00_0000_0000 + ((step % 3) << 30), self.random.within(1..1 << 26));
        self.memory("hipMalloc", "hsa_amd_memory_pool_allocate", address, Some(bytes));
        self.copy("MEMORY_COPY_HOST_TO_DEVICE", bytes);
        self.kernels();
        self.copy("MEMORY_COPY_DEVICE_TO_HOST", bytes / 2 + 1);
        self.library_calls();
        self.memory("hipFree", "hsa_amd_memory_pool_free", address, None);
        if self.sample.awkward {
            let crossing = self.marker("roctxProcessRangeA", "outlives its step");
            self.close(range);
            self.close(crossing);
        } else {
            self.close(range);
        }
        std::mem::take(&mut self.events)
    }

    fn tick(&mut self) -> u64 {
        self.now += self.random.within(100..5000);
        self.now
    }

    /// A record that starts now, and has no length until it is closed.
    fn open(&mut self, category: Category, kind: &str, name: &str) -> Event {
        let now = Some(self.tick());
        Event {
            kind: Some(kind.into()),
            name: Some(name.into()),
            start: now,
            end: now,
            pid: Some(machine::pid(&self.sample)),
            thread: Some(self.thread),
            external_correlation: Some(0),
            ..Event::new(category)
        }
    }

    fn close(&mut self, event: Event) {
        let end = Some(self.tick());
        self.events.push(Event { end, ..event });
    }

    fn call(&mut self, kind: &str, name: &str) -> Event {
        self.correlations += 1;
        let (correlation, ancestor) = (Some(self.correlations), Some(self.range));
        Event { correlation, ancestor, ..self.open(Category::from_kind(kind), kind, name) }
    }

    fn hip_call(&mut self, name: &str) -> Event {
        Event { stream: Some(self.gpu + 1), ..self.call("HIP_RUNTIME_API_EXT", name) }
    }

    fn marker(&mut self, operation: &str, text: &str) -> Event {
        Event { operation: Some(operation.into()), ..self.call(MARKERS, text) }
    }

    /// Work on the step's GPU that `call` has started.
    fn work(&mut self, call: &Event, kind: &str, name: &str) -> Event {
        Event {
            correlation: call.correlation,
            agent: Some(AgentRef::Node(machine::gpu_node(self.gpu))),
            stream: Some(self.gpu + 1),
            ..self.open(Category::from_kind(kind), kind, name)
        }
    }

    /// An allocation of `bytes`, or a free, inside an HSA call inside a HIP call.
    fn memory(&mut self, hip: &str, hsa: &str, address: u64, bytes: Option<u64>) {
        let hip = self.hip_call(hip);
        let hsa = Event { ancestor: hip.correlation, ..self.call("HSA_AMD_EXT_API", hsa) };
        let name = bytes.map_or("MEMORY_ALLOCATION_FREE", |_| "MEMORY_ALLOCATION_ALLOCATE");
        let work = self.work(&hsa, "MEMORY_ALLOCATION", name);
        let agent = bytes.map_or(Some(AgentRef::Null), |_| work.agent);
        self.close(Event { agent, address: Some(address), bytes: bytes.or(Some(0)), ..work });
        self.close(hsa);
        self.close(hip);
    }

    fn copy(&mut self, direction: &str, bytes: u64) {
        let call = self.hip_call("hipMemcpy");
        let mut copy = self.work(&call, "MEMORY_COPY", direction);
        copy.source_agent = Some(AgentRef::Node(CPU));
        if direction.ends_with("HOST") {
            std::mem::swap(&mut copy.agent, &mut copy.source_agent);
        }
        self.close(Event { bytes: Some(bytes), ..copy });
        self.close(call);
    }

    fn scratch(&mut self, name: &str, bytes: u64) {
        let event = Event {
            correlation: Some(0),
            agent: Some(AgentRef::Node(machine::gpu_node(self.gpu))),
            queue: Some(self.gpu + 1),
            flags: Some(0),
            bytes: Some(bytes),
            ..self.open(Category::ScratchMemory, "SCRATCH_MEMORY", name)
        };
        self.close(event);
    }

    fn kernels(&mut self) {
        let bytes = self.random.within(1..16) << 20;
        self.scratch("SCRATCH_MEMORY_ALLOC", bytes);
        for _ in 0..2 {
            let launch = self.hip_call("hipLaunchKernel");
            self.close(launch.clone());
            let kernel = self.kernel(&launch);
            self.end_kernel(kernel);
        }
        if self.sample.awkward {
            // The second overlaps the first, and encloses the third.
            let launch = self.hip_call("hipGraphLaunch");
            self.close(launch.clone());
            let [first, second] = [self.kernel(&launch), self.kernel(&launch)];
            self.end_kernel(first);
            let third = self.kernel(&launch);
            self.end_kernel(third);
            self.end_kernel(second);
            let instant = self.hip_call("hipGetLastError");
            self.events.push(instant);
        }
        self.scratch("SCRATCH_MEMORY_FREE", 0);
    }

    fn kernel(&mut self, launch: &Event) -> Event {
        let symbol = self.random.pick(&self.symbols[self.gpu as usize]).clone();
        let workgroup = *self.random.pick(&[[256, 1, 1], [16, 16, 1], [8, 8, 4]]);
        let groups = [self.random.within(1..64), self.random.within(1..4), 1];
        self.dispatches += 1;
        let work = self.work(launch, "KERNEL_DISPATCH", &symbol.formatted);
        Event {
            queue: Some(self.gpu + 1),
            dispatch_id: Some(self.dispatches),
            kernel_id: Some(symbol.id),
            workgroup: Some(Extent::Axes(workgroup)),
            grid: Some(Extent::Axes([0, 1, 2].map(|axis| workgroup[axis] * groups[axis]))),
            lds_size: Some(symbol.group_segment_size),
            scratch_size: Some(symbol.private_segment_size),
            vgpr_count: symbol.vgpr_count,
            accum_vgpr_count: symbol.accum_vgpr_count,
            sgpr_count: symbol.sgpr_count,
            symbol: Some(symbol),
            ..work
        }
    }

    fn end_kernel(&mut self, kernel: Event) {
        let kernel = Event { end: Some(self.tick()), ..kernel };
        self.events.push(kernel.clone());
        if self.sample.pc_samples {
            self.pc_sample(&kernel, Category::PcSampleHostTrap);
            self.pc_sample(&kernel, Category::PcSampleStochastic);
        }
        if self.sample.counters {
            let counters = self.counters(&kernel);
            self.events.push(Event { category: Category::CounterCollection, counters, ..kernel });
        }
    }

    fn counters(&mut self, kernel: &Event) -> Vec<CounterValue> {
        let waves = kernel.grid.map_or(0, Extent::product) / WAVE_SIZE;
        let cycles = self.random.within(10_000..50_000) as f64;
        let [by_engine, clock, ratio] = machine::counters(self.gpu);
        let engines = (0..SHADER_ENGINES).map(|_| (&by_engine, (waves / SHADER_ENGINES) as f64));
        engines
            .chain([(&clock, cycles), (&ratio, waves as f64 / cycles)])
            .map(|(it, value)| CounterValue {
                name: it.name.clone(),
                id: Some(it.id),
                value,
                time: None,
            })
            .collect()
    }

    fn pc_sample(&mut self, kernel: &Event, category: Category) {
        let index = self.random.within(0..INSTRUCTIONS.len() as u64);
        let (instruction, stall) = INSTRUCTIONS[index as usize];
        let mut sample = PcSample {
            exec_mask: Some(u64::MAX >> self.random.within(0..64)),
            instruction: Some(instruction.into()),
            comment: Some(format!("sample.hip:{}", 10 + index).into()),
            code_object_id: Some(self.gpu + 1),
            code_object_offset: Some(4096 + 8 * index),
            ..PcSample::default()
        };
        if category == Category::PcSampleStochastic {
            sample.wave_issued = Some(false);
            sample.instruction_type =
                Some("ROCPROFILER_PC_SAMPLING_INSTRUCTION_TYPE_NO_INST".into());
            sample.stall_reason = Some(
                format!("ROCPROFILER_PC_SAMPLING_INSTRUCTION_NOT_ISSUED_REASON_{stall}").into(),
            );
            sample.wave_count = Some(self.random.within(1..33));
        }
        let time = kernel.start.map(|start| start + self.random.within(0..100));
        self.events.push(Event {
            start: time,
            end: time,
            dispatch_id: kernel.dispatch_id,
            correlation: kernel.correlation,
            pc_sample: Some(Box::new(sample)),
            ..Event::new(category)
        });
    }

    fn library_calls(&mut self) {
        let mark = self.marker("roctxMarkA", "checkpoint");
        self.events.push(mark);
        for (kind, name) in [
            ("HSA_CORE_API", "hsa_signal_wait_scacquire"),
            ("HSA_CORE_API", "hsa_agent_get_info"),
            ("HIP_COMPILER_API_EXT", "__hipPushCallConfiguration"),
            ("RCCL_API", "ncclAllReduce"),
            ("ROCDECODE_API_EXT", "rocDecDecodeFrame"),
            ("ROCJPEG_API", "rocJpegDecode"),
        ] {
            let call = self.call(kind, name);
            self.close(call);
        }
    }
}
