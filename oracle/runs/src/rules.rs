//! The rules about runs.

/// Where the findings of a rule come among those of one severity, so that a cause precedes its
/// consequences: what is wrong with one file, then with the set of files, then with the records,
/// and last with what is worked out from the records.
pub fn stage(rule: &str) -> u8 {
    let of_file_sets = [DIFFERENT_EXECUTIONS.id, MIXED_PROCESSES.id, LOST_PROCESS.id];
    let derived =
        [STATISTICS.id, SUMMARY.id, FLOW.id, COUNTER_TRACK.id, MISSING_LAUNCH.id, WRONG_LAUNCH.id];
    match rule.split_once('/').map_or(rule, |(area, _)| area) {
        _ if of_file_sets.contains(&rule) => 1,
        _ if derived.contains(&rule) => 3,
        "formats" | "run" | "upstream" => 2,
        "expect" | "invariant" => 3,
        _ => 0,
    }
}

rocprof_oracle_findings::rules! {
    COUNT = Error "formats/count" {
        meaning: "A format holds more or fewer records of a category than the others, beyond the intended differences.",
        cause: "A writer lost or added records, or a file is from another execution.",
    }
    UNMATCHED = Error "formats/unmatched" {
        meaning: "A format holds as many records as the others, but not the same ones.",
        cause: "A writer lost some records and doubled or invented others.",
    }
    FIELD = Error "formats/field" {
        meaning: "A field of a record has different values in two formats.",
        cause: "A writer took the wrong value. The finding names the odd one out, if there is one.",
    }
    LOST_FIELD = Error "formats/lost-field" {
        meaning: "Records lack a field that their writer gives to every record, in the release that the run is from.",
        cause: "The writer dropped or renamed a column, key or annotation, or left it empty.",
    }
    LOST_COLUMN = Warning "formats/lost-column" {
        meaning: "Records lack a column, key or annotation, although the file has those that its writer gives with it.",
        cause: "The writer dropped or renamed it, so scripts and queries that read it will fail.",
    }
    REGRESSION = Error "formats/regression" {
        meaning: "A file has a known difference between formats, but is from a release that should not have it.",
        cause: "A mended defect came back, or the files of the run are from different releases.",
    }
    DIFFERENT_EXECUTIONS = Error "formats/different-executions" {
        meaning: "Two files of a run share no record.",
        cause: "They are from different executions: with a fixed -o, a later process overwrites the files of an earlier one.",
    }
    MIXED_PROCESSES = Error "formats/mixed-processes" {
        meaning: "The files of one process name several process ids.",
        cause: "Processes wrote to the same names. Put %pid% or %rank% in rocprofv3's -o.",
    }
    LOST_PROCESS = Error "formats/lost-process" {
        meaning: "A converted or merged file lacks all that one process has of a category.",
        cause: "Only some databases were read, or the file was rewritten for each process, as rocpd's C++ converter does with markers.",
    }
    MISSING_FILE = Warning "formats/missing-file" {
        meaning: "A category that other formats hold has no CSV file, or an OTF2 archive no anchor, and there may be an innocent reason.",
        cause: "--minimum-output-data dropped a small file, or only some files were copied.",
    }
    TIME_WINDOW = Error "formats/time-window" {
        meaning: "Converted files lack only records from before or after all those that they hold.",
        cause: "The converter stopped early. If it was given --start or --end, say so with --time-window, and this is a note.",
    }
    MOVED_TIME = Error "formats/moved-time" {
        meaning: "Overlapping kernels are not where Perfetto's writer puts the other overlapping kernels.",
        cause: "A kernel's time is wrong, or the writer repairs overlaps in a new way.",
    }
    COUNTER_TRACK = Error "formats/counter-track" {
        meaning: "A Perfetto counter track differs from the one that the records give.",
        cause: "The writer lost a record, or paired a free with the wrong allocation.",
    }
    AGENT = Error "formats/agent" {
        meaning: "Two formats describe the machine's agents differently.",
        cause: "A writer took the wrong value, or a file is from another machine.",
    }
    TABLE = Error "formats/table" {
        meaning: "JSON and rocpd differ in a code object, a kernel symbol, a counter's definition or the lifetime of the process.",
        cause: "A writer lost an entry or took the wrong value, or the files are from two executions.",
    }
    TABLE_DETAIL = Warning "formats/table-detail" {
        meaning: "Two formats differ in the host, the command, a setting or a path, or one lacks a minor property or a counter's definition.",
        cause: "One file was redacted or edited, or a writer left the property out.",
    }
    SUMMARY = Warning "formats/summary" {
        meaning: "A CSV file of `rocpd summary` counts other calls than the databases beside it hold.",
        cause: "It was made from other databases or with a time window, or a join lost or multiplied rows.",
    }
    ARGUMENTS = Error "formats/arguments" {
        meaning: "A call has other arguments in one format than in another, or has lost them.",
        cause: "A writer dropped the arguments, or attached them to the wrong call.",
    }
    UNKNOWN = Note "formats/unknown" {
        meaning: "A file holds a category, column or table that this version does not know. Its records, whole numbers and text are compared only with those of the same name in other formats.",
        cause: "The file is from a newer ROCm.",
    }
    MANY_NAMES = Note "formats/many-names" {
        meaning: "A category has more distinct names than the memory budget can list. Its records are still compared, and its statistics by checksum.",
        cause: "Every marker has its own text. Raise --memory to have them all in reports and expectations.",
    }
    NOT_CROSS_CHECKED = Note "formats/not-cross-checked" {
        meaning: "A run has one format, so its records were compared with nothing.",
        cause: "Ask rocprofv3 for several: --output-format json csv pftrace otf2 rocpd.",
    }
    REQUIRED = Error "formats/required" {
        meaning: "A run lacks a required format.",
        cause: "rocprofv3 was not asked for it, or died before writing it.",
    }
    REQUESTED = Warning "formats/requested" {
        meaning: "The settings stored in a run ask for a format that the run lacks.",
        cause: "rocprofv3 died before writing it, or only some files were kept.",
    }
    PARTIAL_RUN = Warning "run/partial" {
        meaning: "What a run has shows that its records or thread traces were not kept.",
        cause: "Only statistics, the table of agents or viewer files were copied.",
    }
    IDLE_PROCESS = Warning "run/idle-process" {
        meaning: "A process has no event, while another in the same output folder has.",
        cause: "A launcher or helper process did not use the GPU, or a rank lost all its records.",
    }
    EMPTY_RUN = Error "run/empty" {
        meaning: "A run holds no event, so there is nothing to pass.",
        cause: "No tracing option was given, the program did not use the GPU, or the profiler lost everything.",
    }
    MISSING_LAUNCH = Error "run/missing-launch" {
        meaning: "GPU work has a correlation id that no call has, though the launching API was traced.",
        cause: "The call's record was lost, or the work was given a wrong id.",
    }
    WRONG_LAUNCH = Error "run/wrong-launch" {
        meaning: "A call that launches one kernel is linked to several, or to one on another stream.",
        cause: "Correlation ids or streams were mixed up between launches.",
    }
    REPEATED_DISPATCH = Warning "run/repeated-dispatch-id" {
        meaning: "Different kernels of one process have the same dispatch id. rocpd keeps only the first.",
        cause: "The runtime handed out an id twice.",
    }
    CLOCK_SKEW = Note "run/clock-skew" {
        meaning: "GPU work seems to start before the call that launched it.",
        cause: "GPU times are mapped to the host's clock with some error. max_clock_skew_ns in the expectations sets a limit.",
    }
    UNREADABLE = Error "file/unreadable" {
        meaning: "A file, or a part of an OTF2 archive, cannot be opened or read.",
        cause: "It is missing, or its permissions forbid reading.",
    }
    EMPTY_FILE = Error "file/empty" {
        meaning: "A file has no content.",
        cause: "The profiler died after creating it, or the disk was full.",
    }
    TRUNCATED = Error "file/truncated" {
        meaning: "A file ends before its content does.",
        cause: "The profiler was killed at shutdown, the disk was full, or a copy was cut short.",
    }
    CORRUPT = Error "file/corrupt" {
        meaning: "A file's syntax or structure is broken.",
        cause: "Two processes wrote it at once, or it was damaged later.",
    }
    FOREIGN = Error "file/foreign" {
        meaning: "A file is not in the format that its name claims.",
        cause: "Another tool wrote it, or it is a placeholder such as a Git LFS pointer.",
    }
    UNSUPPORTED = Error "file/unsupported" {
        meaning: "A file uses a feature, or has a size, that the reader refuses.",
        cause: "It is from another tool, or past one of the documented limits.",
    }
    INVALID_UTF8 = Error "file/invalid-utf8" {
        meaning: "Text is not UTF-8, so that other programs cannot parse the file.",
        cause: "The profiler copied raw bytes, often of a HIP string argument.",
    }
    BAD_VALUE = Error "file/bad-value" {
        meaning: "A field is missing, or cannot be what it says.",
        cause: "A writer changed a field's type, or the file was edited.",
    }
    DANGLING_KEY = Error "file/dangling-key" {
        meaning: "A record refers to a string, agent, symbol or row that its file lacks.",
        cause: "The writer lost an entry of a table, or wrote a wrong key.",
    }
    INCONSISTENT = Error "file/inconsistent" {
        meaning: "Two parts of one file contradict each other.",
        cause: "The writer changed a value in one place and not in the other.",
    }
    ROW_WIDTH = Error "file/row-width" {
        meaning: "A CSV row has more or fewer fields than the header.",
        cause: "A column was added to the header or to the rows alone.",
    }
    LOST_DIGITS = Error "file/lost-digits" {
        meaning: "A number in a CSV file was rounded, or has two readings.",
        cause: "A spreadsheet saved the file. Check the original.",
    }
    INTEGRITY = Error "file/integrity" {
        meaning: "SQLite's integrity check fails.",
        cause: "The database was copied while it was written, or damaged later.",
    }
    CHANGED = Error "file/changed" {
        meaning: "A file changed while it was read, so nothing can be said of what it holds.",
        cause: "The profiler, or a copy, is still writing it.",
    }
    UNFINISHED_WRITE = Error "file/unfinished-write" {
        meaning: "A journal beside a database shows that its writer did not finish.",
        cause: "The profiler died, as ROCm 7.0's does on a ; or ' in marker text.",
    }
    HIDDEN_ROWS = Error "file/hidden-rows" {
        meaning: "A view of a database has more or fewer rows than its table.",
        cause: "A join drops rows with dangling keys, or multiplies rows.",
    }
    UNBALANCED = Error "file/unbalanced" {
        meaning: "A slice or region begins and never ends, or ends without a beginning.",
        cause: "The writer's buffer overflowed, or the file is cut.",
    }
    DATA_LOSS = Error "file/data-loss" {
        meaning: "A Perfetto trace says that it lost data.",
        cause: "Its buffer was full. Raise --perfetto-buffer-size.",
    }
    DEFINITIONS = Error "file/definitions" {
        meaning: "OTF2 definitions are missing, or contradict each other or the events.",
        cause: "The writer left out a region, location or accelerator, or miscounted events.",
    }
    END_BEFORE_START = Error "file/end-before-start" {
        meaning: "A record ends before it starts.",
        cause: "In Perfetto, the overlap repair met a kernel enclosed in another. Elsewhere, a time is wrong.",
    }
    DUPLICATE = Error "file/duplicate" {
        meaning: "A file holds the same record more than once.",
        cause: "A buffer was written twice.",
    }
    FLOW = Error "file/flow" {
        meaning: "A flow in Perfetto joins slices of different correlation ids or leaves one out, or a whole category has no flows.",
        cause: "The writer derives flow ids from the wrong field, so the viewer's arrows mislead.",
    }
    MISSING_FLOW = Warning "file/missing-flow" {
        meaning: "Some slices in Perfetto have a correlation id and no flow.",
        cause: "The writer draws no arrow for one kind of record.",
    }
    EXTDATA = Warning "file/extdata" {
        meaning: "A column of an agent, code object or kernel symbol in rocpd differs from the copy in its extdata.",
        cause: "The writer filled the column from the wrong field. Views and converters read both.",
    }
    STATISTICS = Error "file/statistics" {
        meaning: "Stored statistics differ from those of the records, or are impossible.",
        cause: "A join multiplied rows, a sum overflowed, or records were lost after they were counted.",
    }
    UPSTREAM_ROCJPEG = Warning "upstream/rocjpeg-not-in-rocpd" {
        meaning: "The database holds none of the run's rocJPEG calls.",
        cause: "rocprofv3 does not pass them to its rocpd writer.",
    }
    UPSTREAM_ZERO_LENGTH = Warning "upstream/zero-length-lost" {
        meaning: "Converted CSV or OTF2 lacks the calls that took no time, or converted Perfetto their arguments.",
        cause: "rocpd stores them as samples, and its converter reads only regions.",
    }
    UPSTREAM_EMPTY_KERNEL_NAME = Warning "upstream/empty-kernel-name" {
        meaning: "Converted CSV has no name for kernels launched outside any range.",
        cause: "rocpd convert --kernel-rename does not fall back on the kernel's own name.",
    }
    UPSTREAM_REPLAY_SUMS = Warning "upstream/replay-sums" {
        meaning: "The database adds up a counter that a kernel replay collected in several passes.",
        cause: "Its writer does not say which pass a value is from. JSON and direct CSV keep the passes apart.",
    }
    UPSTREAM_COUNTER_TOTALS = Warning "upstream/counter-totals" {
        meaning: "Converted Perfetto shows each counter's total over the process on every kernel and track.",
        cause: "rocpd convert sums counters without regard to the dispatch.",
    }
    UPSTREAM_SCRATCH_AGENT = Warning "upstream/scratch-free-agent" {
        meaning: "A database or converted CSV puts scratch frees on the wrong agent.",
        cause: "rocpd looks the agent up by address, which scratch memory lacks. Where it stores none, the C++ converter prints 0.",
    }
    UPSTREAM_REPEATED_DISPATCH = Warning "upstream/repeated-dispatch-lost" {
        meaning: "The database has only one of several kernels with the same dispatch id.",
        cause: "rocprofv3 keeps the first kernel of each dispatch id.",
    }
    UPSTREAM_LOST_NAME = Warning "upstream/lost-name" {
        meaning: "A file has a more general name in place of a call's function, a range's text or a kind of memory.",
        cause: "rocpd stores no function for a call that took no time, and its converters leave out texts and levels.",
    }
    UPSTREAM_WRAPPED_SIZE = Warning "upstream/wrapped-size" {
        meaning: "A grid or workgroup size is what 32-bit overflow makes of the true one.",
        cause: "rocprofv3 multiplies the axes in 32 bits for Perfetto and the counter CSV.",
    }
    UPSTREAM_WHOLE_COUNTERS = Warning "upstream/whole-counters" {
        meaning: "The counter CSV has lost the fractions of the values.",
        cause: "ROCm 6.2 adds up a counter's instances as integers.",
    }
    UPSTREAM_MISSING_COLUMNS = Warning "upstream/missing-columns" {
        meaning: "Converted CSV lacks columns that direct CSV has and the database could fill.",
        cause: "rocpd convert leaves out scratch sizes and, in ROCm 7.0, register counts.",
    }
    UPSTREAM_DEVIATION = Warning "upstream/deviation-overflow" {
        meaning: "A stored standard deviation is what 64-bit overflow makes of the true one.",
        cause: "rocprofv3 squares the total in an integer, which overflows from 4.3 seconds.",
    }
    UPSTREAM_UNESCAPED_QUOTE = Warning "upstream/unescaped-quote" {
        meaning: "CSV text has quotes that are not escaped. Other programs will misread the row.",
        cause: "rocprofv3 writes marker text and names as they are.",
    }
    UPSTREAM_LONE_QUOTE = Warning "upstream/lone-quote" {
        meaning: "Converted CSV has a quote character for the agent of a free.",
        cause: "rocpd convert quotes an empty text twice.",
    }
    UPSTREAM_EVENT_COUNT = Warning "upstream/declared-event-count" {
        meaning: "Converted OTF2 declares a wrong number of events for GPU locations, or of definitions. otf2-print 3.0.2 can refuse such an archive.",
        cause: "rocpd's C++ converter counts only the first record of each, and its Python one a definition too many.",
    }
    UPSTREAM_ACCELERATOR_NODE = Note "upstream/no-accelerator-node" {
        meaning: "OTF2's system tree has no accelerator device above the agents, which some viewers need.",
        cause: "rocprofv3's C++ writers put every agent directly under the host.",
    }
    EXPECTED_FORMAT = Error "expect/format" {
        meaning: "A run lacks an expected format, or has one that it should not.",
        cause: "The profiler ignored --output-format, or died before writing a file.",
    }
    EXPECTED_RANKS = Error "expect/ranks" {
        meaning: "A job has more or fewer processes than expected.",
        cause: "A rank died or hung at shutdown, or ranks overwrote each other's files.",
    }
    EXPECTED_COUNT = Error "expect/count" {
        meaning: "A category, kernel or operation has more or fewer records than expected. If names past the limit of --memory leave that open, it is a warning.",
        cause: "The profiler lost records in every format alike, or the workload changed.",
    }
    EXPECTED_SKEW = Error "expect/clock-skew" {
        meaning: "GPU work starts before its launching call by more than the expectations allow.",
        cause: "The mapping of that GPU's clock to the host's got worse.",
    }
    EXPECTED_PASSES = Error "expect/passes" {
        meaning: "A job lacks an expected counter pass, or has more or fewer passes than expected.",
        cause: "The profiler died in a pass, or grouped the counters in another way.",
    }
    EXPECTED_NAMES = Error "expect/only" {
        meaning: "A job has a kernel or counter that `only_kernels` or `only_counters` does not list, or has none at all.",
        cause: "A kernel filter let too much through, a name is wrong, or the runtime launched kernels of its own (`__amd_rocclr_*`).",
    }
    EXPECTED_DISPATCH = Error "expect/dispatch" {
        meaning: "A dispatch has another grid, workgroup or counter value than expected, or no dispatch has that value at all.",
        cause: "The profiler recorded it wrongly, the workload changed, or the run's formats do not keep it.",
    }
    EXPECTED_NESTING = Error "expect/nesting" {
        meaning: "A range or call is not within the range that should enclose it, or is missing.",
        cause: "A range was lost, closed early or put on another thread.",
    }
    EXPECTED_PERIOD = Error "expect/collection-period" {
        meaning: "A call starts outside the collection periods, or there is no call.",
        cause: "The profiler ignored --collection-period, or its timer is later than `tolerance_ms` allows.",
    }
    EXPECTED_QUERY = Error "expect/query" {
        meaning: "A query gives other rows or another value than expected, or there are no records to run it on.",
        cause: "The profiler lost or changed records in every format alike, or the workload changed.",
    }
    EXPECTED_TRACES = Error "expect/traces" {
        meaning: "Thread traces hold other numbers of dispatches, shader engines, waves or instructions than expected, or too few PCs.",
        cause: "Files were lost, the mask of shader engines was ignored, a buffer overflowed, or the code objects are missing.",
    }
    CHANGED_RUNS = Error "run-diff/runs" {
        meaning: "One of two jobs has a run that the other lacks.",
        cause: "The number of ranks or counter passes changed.",
    }
    CHANGED_FILES = Error "run-diff/files" {
        meaning: "Two runs have different files or schema versions.",
        cause: "The profiler or its options changed.",
    }
    CHANGED_COLUMNS = Error "run-diff/columns" {
        meaning: "A file gained or lost columns, or labels its agents differently.",
        cause: "The profiler changed a format, which can break the programs that read it.",
    }
    CHANGED_CATEGORIES = Error "run-diff/categories" {
        meaning: "Two runs have different numbers of records in a category.",
        cause: "The workload or the options changed, or one release loses records.",
    }
    CHANGED_COUNTERS = Error "run-diff/counters" {
        meaning: "A counter is above 0 in one of two runs, and 0 in every dispatch of the other.",
        cause: "One release no longer collects it, or the GPU was in another power state.",
    }
    CHANGED_RECORDS = Error "run-diff/records" {
        meaning: "A kernel or operation has a different count, or different sizes, in two runs.",
        cause: "The workload changed, or one release loses or misnames records.",
    }
}
