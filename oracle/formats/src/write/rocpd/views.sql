-- The views that queries use, over the tables of any number of processes. Ids are unique only
-- within a process, so every join is on guid too. Joins are outer: a row whose key dangles is shown
-- with NULLs instead of being hidden. The words that start with "$" are expanded by schema.rs.

CREATE VIEW processes AS
SELECT process.nid, node.machine_id, node.system_name, node.hostname,
  node."release" AS system_release, node.version AS system_version, process.guid, process.ppid,
  process.pid, process.init, process.start, process."end", process.fini, process.command
FROM rocpd_info_process process
LEFT JOIN rocpd_info_node node ON (node.guid, node.id) = (process.guid, process.nid);

CREATE VIEW threads AS
SELECT thread.nid, node.machine_id, node.system_name, node.hostname,
  node."release" AS system_release, node.version AS system_version, thread.guid, thread.ppid,
  thread.pid, thread.tid, thread.start, thread."end", thread.name
FROM rocpd_info_thread thread
LEFT JOIN rocpd_info_node node ON (node.guid, node.id) = (thread.guid, thread.nid);

CREATE VIEW code_objects AS
SELECT object.id, object.guid, object.nid, object.pid, agent.absolute_index AS agent_abs_index,
  object.uri, object.load_base, object.load_size, object.load_delta,
  object.storage_type AS storage_type_str,
  json_extract(object.extdata, '$.size') AS code_object_size,
  json_extract(object.extdata, '$.storage_type') AS storage_type,
  json_extract(object.extdata, '$.memory_base') AS memory_base,
  json_extract(object.extdata, '$.memory_size') AS memory_size
FROM rocpd_info_code_object object
LEFT JOIN rocpd_info_agent agent ON (agent.guid, agent.id) = (object.guid, object.agent_id);

CREATE VIEW kernel_symbols AS
SELECT id, guid, nid, pid, code_object_id, kernel_name, display_name, kernel_object,
  kernarg_segment_size, kernarg_segment_alignment, group_segment_size, private_segment_size,
  sgpr_count, arch_vgpr_count, accum_vgpr_count,
  json_extract(extdata, '$.size') AS kernel_symbol_size, id AS kernel_id,
  json_extract(extdata, '$.kernel_code_entry_byte_offset') AS kernel_code_entry_byte_offset,
  display_name AS formatted_kernel_name,
  json_extract(extdata, '$.demangled_kernel_name') AS demangled_kernel_name,
  json_extract(extdata, '$.truncated_kernel_name') AS truncated_kernel_name,
  json_extract(extdata, '$.kernel_address.handle') AS kernel_address
FROM rocpd_info_kernel_symbol;

CREATE VIEW regions AS
SELECT record.id, record.guid, category.string AS category, label.string AS name, record.nid,
  record.pid, record.tid, $span, record.event_id, $correlation, event.extdata, event.call_stack,
  event.line_info
FROM rocpd_region record $event
LEFT JOIN rocpd_string label ON (label.guid, label.id) = (record.guid, record.name_id);

CREATE VIEW samples AS
SELECT record.id, record.guid, category.string AS category, label.string AS name, track.nid,
  track.pid, track.tid, record.timestamp, record.event_id, $correlation, event.extdata,
  event.call_stack, event.line_info
FROM rocpd_sample record $event
LEFT JOIN rocpd_track track ON (track.guid, track.id) = (record.guid, record.track_id)
LEFT JOIN rocpd_string label ON (label.guid, label.id) = (track.guid, track.name_id);

CREATE VIEW sample_regions AS
SELECT id, guid, category, name, nid, pid, tid, timestamp AS start, timestamp AS "end",
  0 AS duration, event_id, stack_id, parent_stack_id, corr_id, extdata, call_stack, line_info
FROM samples;

CREATE VIEW regions_and_samples AS
SELECT * FROM regions UNION ALL SELECT * FROM sample_regions;

CREATE VIEW region_args AS
SELECT region.id, region.guid, region.nid, region.pid, argument.type, argument.name, argument.value
FROM rocpd_arg argument
JOIN rocpd_region region ON (region.guid, region.event_id) = (argument.guid, argument.event_id);

CREATE VIEW events_args AS
SELECT record.event_id, category.string AS category, event.stack_id, event.parent_stack_id,
  event.correlation_id, record.position AS arg_position, record.type AS arg_type,
  record.name AS arg_name, record.value AS arg_value, event.call_stack, event.line_info,
  record.extdata
FROM rocpd_arg record $event;

CREATE VIEW stream_args AS
SELECT argument.id AS argument_id, argument.event_id, argument.position AS arg_position,
  argument.type AS arg_type, argument.value AS arg_value, stream.id AS stream_id, stream.nid,
  stream.pid, stream.name AS stream_name, stream.extdata
FROM rocpd_arg argument
JOIN rocpd_info_stream stream
  ON (stream.guid, stream.id) = (argument.guid, json_extract(argument.extdata, '$.stream_id'))
WHERE argument.name = 'stream';

CREATE VIEW kernels AS
SELECT record.id, record.guid, record.tid, category.string AS category, renamed.string AS region,
  symbol.display_name AS name, record.nid, record.pid, $agent_numbers, symbol.code_object_id,
  record.kernel_id, record.dispatch_id, record.stream_id, record.queue_id, queue.name AS queue,
  stream.name AS stream, $span, record.grid_size_x AS grid_x, record.grid_size_y AS grid_y,
  record.grid_size_z AS grid_z, record.workgroup_size_x AS workgroup_x,
  record.workgroup_size_y AS workgroup_y, record.workgroup_size_z AS workgroup_z,
  record.group_segment_size AS lds_size, record.private_segment_size AS scratch_size,
  symbol.arch_vgpr_count AS vgpr_count, symbol.accum_vgpr_count, symbol.sgpr_count,
  symbol.group_segment_size AS static_lds_size, symbol.private_segment_size AS static_scratch_size,
  $correlation
FROM rocpd_kernel_dispatch record $event $agent $lanes $symbol $renamed;

CREATE VIEW memory_copies AS
SELECT record.id, record.guid, category.string AS category, record.nid, record.pid, record.tid,
  $span, label.string AS name, renamed.string AS region_name, record.stream_id, record.queue_id,
  stream.name AS stream_name, queue.name AS queue_name, record.size, dst.name AS dst_device,
  dst.absolute_index AS dst_agent_abs_index, dst.logical_index AS dst_agent_log_index,
  dst.type_index AS dst_agent_type_index, dst.type AS dst_agent_type, record.dst_address,
  src.name AS src_device, src.absolute_index AS src_agent_abs_index,
  src.logical_index AS src_agent_log_index, src.type_index AS src_agent_type_index,
  src.type AS src_agent_type, record.src_address, $correlation
FROM rocpd_memory_copy record $event $lanes $renamed
LEFT JOIN rocpd_string label ON (label.guid, label.id) = (record.guid, record.name_id)
LEFT JOIN rocpd_info_agent dst ON (dst.guid, dst.id) = (record.guid, record.dst_agent_id)
LEFT JOIN rocpd_info_agent src ON (src.guid, src.id) = (record.guid, record.src_agent_id);

CREATE VIEW memory_allocations AS
SELECT record.id, record.guid, category.string AS category, record.nid, record.pid, record.tid,
  $span, record.type, record.level, agent.name AS agent_name, $agent_numbers, record.address,
  record.size, record.queue_id, queue.name AS queue_name, record.stream_id,
  stream.name AS stream_name, $correlation
FROM rocpd_memory_allocate record $event $agent $lanes;

CREATE VIEW scratch_memory AS
SELECT record.id, record.guid, record.nid, record.pid, record.type AS operation,
  agent.name AS agent_name, $agent_numbers, record.queue_id, record.tid,
  json_extract(record.extdata, '$.flags') AS alloc_flags, $span, record.size, record.address,
  event.correlation_id, $correlation, category.string AS category, event.extdata AS event_extdata
FROM rocpd_memory_allocate record $event $agent
WHERE record.level = 'SCRATCH';

CREATE VIEW pmc_info AS
SELECT record.id, record.guid, record.nid, record.pid, agent.absolute_index AS agent_abs_index,
  record.is_constant, record.is_derived, record.name, record.description, record.block,
  record.expression
FROM rocpd_info_pmc record $agent;

-- One row for each hardware instance. Counters of anything but a dispatch are not listed.
CREATE VIEW pmc_events AS
SELECT reading.id, reading.guid, reading.pmc_id, reading.event_id, category.string AS category,
  symbol.display_name AS name, record.nid, record.pid, record.dispatch_id, $span,
  counter.name AS counter_name, reading.value AS counter_value
FROM $readings $event $symbol;

-- One row for each dispatch and counter: the sum over the instances.
CREATE VIEW counters_collection AS
SELECT min(reading.id) AS id, record.guid, record.dispatch_id, record.kernel_id, record.event_id,
  event.correlation_id, event.stack_id, event.parent_stack_id, record.pid, record.tid,
  record.agent_id, $agent_numbers, record.queue_id, record.grid_size_x, record.grid_size_y,
  record.grid_size_z,
  coalesce(record.grid_size_x * record.grid_size_y * record.grid_size_z,
    json_extract(record.extdata, '$.grid_size')) AS grid_size,
  symbol.display_name AS kernel_name, renamed.string AS kernel_region, record.workgroup_size_x,
  record.workgroup_size_y, record.workgroup_size_z,
  coalesce(record.workgroup_size_x * record.workgroup_size_y * record.workgroup_size_z,
    json_extract(record.extdata, '$.workgroup_size')) AS workgroup_size,
  record.group_segment_size AS lds_block_size, record.private_segment_size AS scratch_size,
  symbol.arch_vgpr_count AS vgpr_count, symbol.accum_vgpr_count, symbol.sgpr_count,
  counter.name AS counter_name, counter.symbol AS counter_symbol, counter.component,
  counter.description, counter.block, counter.expression, counter.value_type,
  reading.pmc_id AS counter_id, sum(reading.value) AS value, record.start, record."end",
  counter.is_constant, counter.is_derived, record."end" - record.start AS duration,
  category.string AS category, record.nid, event.extdata, symbol.code_object_id
FROM $readings $event $agent $symbol $renamed
GROUP BY record.guid, record.id, counter.name;

CREATE VIEW top_kernels AS
SELECT $ranking FROM kernels GROUP BY name ORDER BY total_duration DESC;

CREATE VIEW top AS
WITH work AS (
  SELECT name, duration FROM kernels
  UNION ALL SELECT name, duration FROM memory_copies
  UNION ALL SELECT name, duration FROM regions)
SELECT $ranking FROM work GROUP BY name ORDER BY total_duration DESC;

-- The share of the time from the first kernel or copy to the last that each agent worked.
CREATE VIEW busy AS
WITH work AS (
  SELECT guid, agent_id, start, "end" FROM rocpd_kernel_dispatch
  UNION ALL SELECT guid, dst_agent_id, start, "end" FROM rocpd_memory_copy),
totals AS (
  SELECT guid, agent_id, sum("end" - start) AS GpuTime,
    max(max("end")) OVER () - min(min(start)) OVER () AS WallTime
  FROM work GROUP BY agent_id, guid)
SELECT record.agent_id, agent.type, GpuTime, WallTime, CAST(GpuTime AS REAL) / WallTime AS Busy
FROM totals record $agent;
