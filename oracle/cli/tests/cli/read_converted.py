"""Counts the records of each category in a folder, as readers other than ours see them."""

import csv
import json
import sqlite3
import sys
from collections import Counter, defaultdict
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos


def count_perfetto(path: Path) -> Counter[str]:
    """Pairs events as a viewer does: by time, through one stack for each track."""
    trace = protos.Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in Perfetto's schema"
    tracks = {packet.track_descriptor.uuid for packet in trace.packet}
    keys = {
        key.iid: key.name
        for key in trace.packet[0].interned_data.debug_annotation_names
    }
    stacks: defaultdict[int, list[Any]] = defaultdict(list)
    counts: Counter[str] = Counter()
    events = [packet for packet in trace.packet if packet.HasField("track_event")]
    for packet in sorted(events, key=lambda packet: packet.timestamp):
        event = packet.track_event
        assert event.track_uuid in tracks
        if event.type == protos.TrackEvent.TYPE_SLICE_BEGIN:
            stacks[event.track_uuid].append(event)
        elif event.type == protos.TrackEvent.TYPE_SLICE_END:
            begin = stacks[event.track_uuid].pop()
            fields = {
                keys.get(it.name_iid): it.uint_value for it in begin.debug_annotations
            }
            assert fields["end_ns"] == packet.timestamp, (
                "a slice ends at another's time"
            )
            counts[begin.categories[0]] += 1
    assert not any(stacks.values())
    return counts


def count_csv(path: Path) -> Counter[str]:
    with path.open(newline="", encoding="utf-8") as file:
        header, *rows = csv.reader(file, strict=True)
    assert all(len(row) == len(header) for row in rows)
    return Counter(category(row[0]) for row in rows)


def count_rocpd(path: Path) -> Counter[str]:
    database = sqlite3.connect(path)
    views = ["regions_and_samples", "kernels", "memory_copies", "memory_allocations"]
    rows = (
        row
        for view in views
        for row in database.execute(f"SELECT category FROM {view}")
    )
    return Counter(category(kind) for (kind,) in rows)


def count_json(path: Path) -> Counter[str]:
    (process,) = json.loads(path.read_bytes())["rocprofiler-sdk-tool"]
    return Counter(
        {name: len(array) for name, array in process["buffer_records"].items()}
    )


def category(kind: str) -> str:
    return kind.split("_")[0].lower() + "_api" if "_API" in kind else kind.lower()


def main() -> None:
    readers = [
        ("perfetto", "*.pftrace", count_perfetto),
        ("csv", "*_trace.csv", count_csv),
        ("rocpd", "*.db", count_rocpd),
        ("json", "*.json", count_json),
    ]
    folder = Path(sys.argv[1])
    counts = {
        name: sum(map(count, folder.rglob(pattern)), Counter[str]())
        for name, pattern, count in readers
    }
    json.dump(counts, sys.stdout)


if __name__ == "__main__":
    main()
