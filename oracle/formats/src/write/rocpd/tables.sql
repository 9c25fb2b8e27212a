-- The tables of one process, with the names and columns of rocpd schema 3. "@" stands for the
-- suffix of the process, and the words that start with "$" are expanded by schema.rs. A column is
-- NULL where the source of a conversion did not hold the value.

CREATE TABLE rocpd_metadata@ (id INTEGER PRIMARY KEY, tag TEXT NOT NULL, value TEXT NOT NULL);
CREATE TABLE rocpd_string@ ($keyed, string TEXT NOT NULL);

-- Where the process ran.
CREATE TABLE rocpd_info_node@ ($keyed, hash BIGINT, machine_id TEXT, system_name TEXT,
  hostname TEXT, "release" TEXT, version TEXT, hardware_name TEXT, domain_name TEXT);
CREATE TABLE rocpd_info_process@ ($keyed, nid INTEGER REFERENCES rocpd_info_node@ (id),
  ppid INTEGER, pid INTEGER, init BIGINT, fini BIGINT, start BIGINT, "end" BIGINT, command TEXT,
  environment JSONB DEFAULT '{}', $extdata);
CREATE TABLE rocpd_info_thread@ ($owned, ppid INTEGER, tid INTEGER NOT NULL, name TEXT,
  start BIGINT, "end" BIGINT, $extdata);
CREATE TABLE rocpd_info_agent@ ($owned, type TEXT, absolute_index INTEGER, logical_index INTEGER,
  type_index INTEGER, uuid INTEGER, name TEXT, model_name TEXT, vendor_name TEXT,
  product_name TEXT, user_name TEXT, $extdata);
CREATE TABLE rocpd_info_queue@ ($owned, name TEXT, $extdata);
CREATE TABLE rocpd_info_stream@ ($owned, name TEXT, $extdata);

-- What it could run and count.
CREATE TABLE rocpd_info_pmc@ ($owned, agent_id INTEGER REFERENCES rocpd_info_agent@ (id),
  target_arch TEXT, event_code INT, instance_id INTEGER, name TEXT NOT NULL, symbol TEXT,
  description TEXT, long_description TEXT DEFAULT '', component TEXT, units TEXT DEFAULT '',
  value_type TEXT, block TEXT, expression TEXT, is_constant INTEGER, is_derived INTEGER, $extdata);
CREATE TABLE rocpd_info_code_object@ ($owned, agent_id INTEGER REFERENCES rocpd_info_agent@ (id),
  uri TEXT, load_base BIGINT, load_size BIGINT, load_delta BIGINT, storage_type TEXT, $extdata);
CREATE TABLE rocpd_info_kernel_symbol@ ($owned,
  code_object_id INTEGER REFERENCES rocpd_info_code_object@ (id), kernel_name TEXT,
  display_name TEXT, kernel_object INTEGER, kernarg_segment_size INTEGER,
  kernarg_segment_alignment INTEGER, group_segment_size INTEGER, private_segment_size INTEGER,
  sgpr_count INTEGER, arch_vgpr_count INTEGER, accum_vgpr_count INTEGER, $extdata);

-- What all records have. stack_id is the correlation id; correlation_id is the external one.
CREATE TABLE rocpd_event@ ($keyed, category_id INTEGER REFERENCES rocpd_string@ (id),
  stack_id INTEGER, parent_stack_id INTEGER, correlation_id INTEGER, call_stack JSONB DEFAULT '{}',
  line_info JSONB DEFAULT '{}', $extdata);
CREATE TABLE rocpd_arg@ ($keyed, $event, position INTEGER, type TEXT, name TEXT, value TEXT,
  $extdata);
CREATE TABLE rocpd_pmc_event@ ($keyed, $event, pmc_id INTEGER REFERENCES rocpd_info_pmc@ (id),
  value REAL, $extdata);

-- Calls and markers.
CREATE TABLE rocpd_region@ ($owned, $thread, $times,
  name_id INTEGER REFERENCES rocpd_string@ (id), $event, $extdata);
CREATE TABLE rocpd_track@ ($owned, $thread, name_id INTEGER REFERENCES rocpd_string@ (id),
  $extdata);
CREATE TABLE rocpd_sample@ ($keyed, track_id INTEGER REFERENCES rocpd_track@ (id),
  timestamp BIGINT NOT NULL, $event, $extdata);

-- Work on agents.
CREATE TABLE rocpd_kernel_dispatch@ ($owned, $thread,
  agent_id INTEGER REFERENCES rocpd_info_agent@ (id),
  kernel_id INTEGER REFERENCES rocpd_info_kernel_symbol@ (id), dispatch_id INTEGER, $lanes, $times,
  private_segment_size INTEGER, group_segment_size INTEGER, workgroup_size_x INTEGER,
  workgroup_size_y INTEGER, workgroup_size_z INTEGER, grid_size_x INTEGER, grid_size_y INTEGER,
  grid_size_z INTEGER, region_name_id INTEGER REFERENCES rocpd_string@ (id), $event, $extdata);
CREATE TABLE rocpd_memory_copy@ ($owned, $thread, $times,
  name_id INTEGER REFERENCES rocpd_string@ (id),
  dst_agent_id INTEGER REFERENCES rocpd_info_agent@ (id), dst_address INTEGER,
  src_agent_id INTEGER REFERENCES rocpd_info_agent@ (id), src_address INTEGER, size INTEGER, $lanes,
  region_name_id INTEGER REFERENCES rocpd_string@ (id), $event, $extdata);
CREATE TABLE rocpd_memory_allocate@ ($owned, $thread,
  agent_id INTEGER REFERENCES rocpd_info_agent@ (id), type TEXT, level TEXT, $times,
  address INTEGER, size INTEGER, $lanes, $event, $extdata);
