/* The decoder's C interface, written from its layout tables and not from the Rust structs. */
#include <stdint.h>

typedef struct { uint64_t address, code_object; } pc_t;
typedef struct { pc_t pc; uint64_t time; uint8_t reserved, cu, simd, slot; uint32_t bits; } occupancy_t;
typedef struct { int64_t time; uint16_t events[4]; uint8_t cu, bank; } perf_t;
typedef struct { int32_t state, duration; } state_t;
typedef struct { uint32_t category : 8, stall : 24; int32_t duration; int64_t time; pc_t pc; } instruction_t;
typedef struct {
    uint8_t cu, simd, slot, contexts, dispatcher, workgroup, cluster, reserved;
    uint64_t size;
    int64_t begin, end;
    uint64_t state_count, instruction_count;
    state_t *states;
    instruction_t *instructions;
} wave_t;
typedef struct {
    uint64_t size;
    int64_t time;
    int32_t type;
    uint8_t me, pipe;
    uint16_t flags;
    uint64_t payload, byte_offset;
} event_t;
typedef struct { int64_t time; uint64_t value; uint8_t cu, simd, slot, flags; uint32_t reserved; } shaderdata_t;
typedef struct { int64_t shader_clock; uint64_t realtime_clock, reserved; } realtime_t;
typedef struct { uint64_t size; int64_t time; uint16_t cycles; uint8_t wgp, category; } other_simd_t;
typedef struct {
    uint64_t size;
    int64_t time;
    uint8_t me, pipe;
    uint16_t user_sgprs;
    int32_t flags;
    uint32_t vgprs, sgprs, lds_size, x, y, z;
    uint64_t packet, byte_offset;
    pc_t entry;
} dispatch_t;
typedef struct { uint64_t size; uint32_t major, minor, patch; } version_t;
typedef struct { uint64_t value; } handle_t;

enum { GFXIP, OCCUPANCY, PERF, WAVE, INFO, EVENT, SHADERDATA, REALTIME, FREQUENCY, OTHER_SIMD, DISPATCH };
enum { SUCCESS, ERROR, OUT_OF_RESOURCES, INVALID_ARGUMENT, INVALID_SHADER_DATA, NOT_IMPLEMENTED };

typedef uint64_t (*data_callback)(uint8_t **, uint64_t *, void *);
typedef int (*trace_callback)(int, void *, uint64_t, void *);
typedef int (*isa_callback)(char *, uint64_t *, uint64_t *, pc_t, void *);
