"""A ctypes client of the decoder's handle interface, which prints JSON lines.

usage: client.py LIBRARY LISTING TRACE

Its formats are written from AMD's documented layouts, and share nothing with the
library's source.
"""

import ctypes
import json
import struct
import sys
from ctypes import CFUNCTYPE, POINTER, c_int, c_uint64, c_void_p
from pathlib import Path
from typing import Any

GFXIP = 0
SUCCESS, OUT_OF_RESOURCES, INVALID_ARGUMENT = 0, 2, 3

# For each record type: its name, its layout and the key of each field. The
# values of a repeated key make a list.
LAYOUTS = {
    1: ("occupancy", "<QQQxBBBI", "pc pc time cu simd wave_id bits"),
    2: ("perf_event", "<q4HBB6x", "time events events events events cu bank"),
    3: (
        "wave",
        "<7B9xqq4Q",
        "cu simd wave_id contexts dispatcher workgroup cluster begin_time end_time "
        + "arrays " * 4,
    ),
    4: ("info", "<i", "code"),
    5: ("event", "<8xqiBBHQQ", "time kind me pipe flags payload byte_offset"),
    6: ("shaderdata", "<qQ4B4x", "time value cu simd wave_id flags"),
    7: ("realtime", "<qQ8x", "shader_clock realtime_clock"),
    8: ("rt_frequency", "<Q", "hz"),
    9: ("other_simd", "<8xqHBB4x", "time cycles wgp category"),
    10: (
        "dispatch",
        "<8xqBBHi6I4Q",
        "time me pipe user_sgprs flags vgprs sgprs lds_size "
        + "thread_dims " * 3
        + "packet_address byte_offset entry entry",
    ),
}
OCCUPANCY_BITS = {
    "start": 1,
    "me": 3,
    "pipe": 4,
    "is_ext": 1,
    "workgroup": 7,
    "cluster": 5,
}


class Pc(ctypes.Structure):
    _fields_ = (("address", c_uint64), ("code_object", c_uint64))


class Handle(ctypes.Structure):
    _fields_ = (("value", c_uint64),)


TraceCallback = CFUNCTYPE(c_int, c_int, c_void_p, c_uint64, c_void_p)
IsaCallback = CFUNCTYPE(
    c_int, c_void_p, POINTER(c_uint64), POINTER(c_uint64), Pc, c_void_p
)


def unpack(layout: str, address: int, count: int) -> list[tuple[int, ...]]:
    data = ctypes.string_at(address, struct.calcsize(layout) * count)
    return list(struct.iter_unpack(layout, data))


def to_record(keys: list[str], values: tuple[int, ...]) -> dict[str, Any]:
    record: dict[str, Any] = {}
    for key, value in zip(keys, values, strict=True):
        record[key] = [*record.get(key, []), value] if keys.count(key) > 1 else value
    for key in record.keys() & {"pc", "entry"}:
        record[key].reverse()
    if "bits" in record:
        bits = record.pop("bits")
        for key, width in OCCUPANCY_BITS.items():
            bits, record[key] = divmod(bits, 1 << width)
    if "arrays" in record:
        states, instructions, states_at, instructions_at = record.pop("arrays")
        record["timeline"] = unpack("<ii", states_at, states)
        rows = unpack("<IiqQQ", instructions_at, instructions)
        record["instructions"] = [
            [time, word & 0xFF, word >> 8, duration, code_object, address]
            for word, duration, time, address, code_object in rows
        ]
    return record


def on_records(record_type: int, address: int, count: int, _userdata: None) -> int:
    if record_type == GFXIP:
        print(json.dumps({"record": "gfxip", "major": address}))
        return SUCCESS
    name, layout, keys = LAYOUTS[record_type]
    for values in unpack(layout, address, count):
        print(json.dumps({"record": name, **to_record(keys.split(), values)}))
    return SUCCESS


def main(library_path: str, listing_path: str, trace_path: str) -> None:
    rows = (
        line.split(None, 3) for line in Path(listing_path).read_bytes().splitlines()
    )
    listing = {(int(row[0]), int(row[1])): (int(row[2]), row[3]) for row in rows}

    def on_isa(buffer: int, size: Any, length: Any, pc: Pc, _userdata: None) -> int:
        if (pc.code_object, pc.address) not in listing:
            return INVALID_ARGUMENT
        size[0], text = listing[pc.code_object, pc.address]
        room, length[0] = length[0], len(text)
        if len(text) > room:
            return OUT_OF_RESOURCES
        ctypes.memmove(buffer, text, len(text))
        return SUCCESS

    library = ctypes.CDLL(library_path)
    handle, isa, trace = Handle(), IsaCallback(on_isa), Path(trace_path).read_bytes()
    assert library.rocprof_trace_decoder_create_handle(ctypes.byref(handle)) == SUCCESS
    assert library.rocprof_trace_decoder_set_isa_callback(handle, isa, None) == SUCCESS
    status = library.rocprof_trace_decoder_parse(
        handle, trace, c_uint64(len(trace)), TraceCallback(on_records), None
    )
    assert library.rocprof_trace_decoder_destroy_handle(handle) == SUCCESS
    print(json.dumps({"record": "status", "code": status}))


if __name__ == "__main__":
    main(*sys.argv[1:])
