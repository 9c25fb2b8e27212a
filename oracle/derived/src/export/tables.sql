PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;

CREATE TABLE dispatches (
    id INTEGER PRIMARY KEY, name TEXT, gfxip INTEGER, shader_engines INTEGER,
    launched_waves INTEGER, traced_waves INTEGER, instructions INTEGER, stitched INTEGER,
    stall INTEGER, begin_time INTEGER, end_time INTEGER, kernels TEXT, path TEXT
);
CREATE TABLE waves (
    id INTEGER PRIMARY KEY, dispatch_id INTEGER, shader_engine INTEGER, cu INTEGER, simd INTEGER,
    slot INTEGER, begin_time INTEGER, end_time INTEGER, duration INTEGER, instructions INTEGER,
    stall INTEGER, kernel TEXT
);
CREATE TABLE code (
    dispatch_id INTEGER, line INTEGER, code_object INTEGER, address INTEGER, hits INTEGER,
    latency INTEGER, stall INTEGER, idle INTEGER, text TEXT, function TEXT,
    PRIMARY KEY (dispatch_id, line)
) WITHOUT ROWID;
CREATE TABLE occupancy (
    dispatch_id INTEGER, shader_engine INTEGER, time INTEGER, cu INTEGER, simd INTEGER,
    slot INTEGER, start INTEGER, code_object INTEGER, address INTEGER
);
-- The text of an instruction is stored once, in `code`.
CREATE TABLE instruction_records (
    dispatch_id INTEGER, wave_id INTEGER, position INTEGER, time INTEGER, duration INTEGER,
    stall INTEGER, category TEXT, line INTEGER
);
CREATE VIEW instructions AS
    SELECT record.*, code_object, address, text
    FROM instruction_records AS record LEFT JOIN code USING (dispatch_id, line);
CREATE VIEW stalls AS
    SELECT dispatch_id, stall, hits, latency, idle, code_object, address, text
    FROM code WHERE stall > 0 ORDER BY stall DESC, dispatch_id, line;
CREATE VIEW longest_waves AS SELECT * FROM waves ORDER BY duration DESC, id;
