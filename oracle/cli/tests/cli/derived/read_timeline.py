"""Adds up the slices of the timelines in a folder, as Perfetto's classes read them."""

import json
import sys
from collections import Counter, defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from perfetto.protos.perfetto.trace import perfetto_trace_pb2 as protos


def slices(path: Path) -> Iterator[tuple[Any, int]]:
    """Each begin event with its duration, paired as a viewer does: by time and track."""
    trace = protos.Trace.FromString(path.read_bytes())
    size = trace.ByteSize()
    trace.DiscardUnknownFields()
    assert trace.ByteSize() == size, "a field is not in Perfetto's schema"
    tracks = {packet.track_descriptor.uuid for packet in trace.packet}
    stacks: defaultdict[int, list[Any]] = defaultdict(list)
    events = [packet for packet in trace.packet if packet.HasField("track_event")]
    for packet in sorted(events, key=lambda packet: packet.timestamp):
        event = packet.track_event
        assert event.track_uuid in tracks
        stack = stacks[event.track_uuid]
        if event.type == protos.TrackEvent.TYPE_SLICE_BEGIN:
            assert not stack, "two slices of one track cross"
            stack.append(packet)
        else:
            begin = stack.pop()
            yield begin.track_event, packet.timestamp - begin.timestamp
    assert not any(stacks.values())


def main() -> None:
    totals: Counter[str] = Counter()
    names: Counter[str] = Counter()
    for path in Path(sys.argv[1]).rglob("*.pftrace"):
        for event, duration in slices(path):
            if event.categories == ["wave"]:
                totals["waves"] += 1
                continue
            numbers = {it.name: it.int_value for it in event.debug_annotations}
            names[event.name] += 1
            totals["instructions"] += 1
            totals["stitched"] += "pc" in numbers
            totals["stall"] += numbers["stall"]
            totals["duration"] += numbers.get("duration", duration)
    json.dump({"totals": totals, "names": names}, sys.stdout)


if __name__ == "__main__":
    main()
