"""Has the OTF2 library write the encodings that rocprofv3's archives do not exercise."""

import sys

import otf2

TYPES = [
    "UINT8",
    "UINT16",
    "UINT32",
    "UINT64",
    "INT8",
    "INT16",
    "INT32",
    "INT64",
    "FLOAT",
    "DOUBLE",
]

with otf2.writer.open(sys.argv[1], timer_resolution=2_000_000_000) as archive:
    if "--define-twice" in sys.argv:
        # As rocpd's Python converter does.
        with otf2.writer.DefinitionWriter(archive) as writer:
            writer.write_clock_properties(2_000_000_000, 0, 20, 0)
    definitions = archive.definitions
    node = definitions.system_tree_node("node")
    group = definitions.location_group("process", system_tree_parent=node)
    events = archive.event_writer("Thread 1", group=group)
    long_region = definitions.region(
        "a record longer than one length byte can state " * 10
    )
    attributes: dict[object, object] = {
        definitions.attribute(name, type=getattr(otf2.Type, name)): 100
        for name in TYPES
    }
    attributes[definitions.attribute("category")] = "hip_api"

    events.enter(2, long_region, attributes=attributes)
    # These eight have no length byte.
    events.mpi_isend_complete(4, 300)
    events.mpi_irecv_request(6, 300)
    events.mpi_request_test(8, 300)
    events.mpi_request_cancelled(10, 300)
    events.omp_fork(12, 300)
    events.omp_task_create(14, 300)
    events.omp_task_switch(16, 300)
    events.omp_task_complete(18, 300)
    events.leave(20, long_region)
