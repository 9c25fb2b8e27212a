/* A library with only the handle API. It delivers one record of every type, each field different.
 * The shaderdata record says what it was given: the sum of the trace's bytes, the live handles, and
 * the size and text length of the instruction at 1:0x100. */
#include <stdlib.h>

#include "layouts.h"

typedef struct {
    isa_callback isa;
    data_callback data;
    void *isa_user, *data_user;
    uint64_t object_id, object_sum;
} decoder_t;

static uint8_t live_handles;

#define DECODER ((decoder_t *)handle.value)
#define EMIT(type, layout, ...) deliver(type, &(layout){__VA_ARGS__}, 1, user)

int rocprof_trace_decoder_create_handle(handle_t *handle) {
    handle->value = (uint64_t)calloc(1, sizeof(decoder_t));
    live_handles++;
    return SUCCESS;
}

int rocprof_trace_decoder_destroy_handle(handle_t handle) {
    free(DECODER);
    live_handles--;
    return SUCCESS;
}

int rocprof_trace_decoder_set_isa_callback(handle_t handle, isa_callback callback, void *user) {
    DECODER->isa = callback;
    DECODER->isa_user = user;
    return SUCCESS;
}

int rocprof_trace_decoder_set_se_data_callback(handle_t handle, data_callback callback, void *user) {
    DECODER->data = callback;
    DECODER->data_user = user;
    return SUCCESS;
}

int rocprof_trace_decoder_codeobj_load(handle_t handle, uint64_t id, uint64_t address, uint64_t size,
                                       const uint8_t *elf, uint64_t elf_size) {
    DECODER->object_id = id;
    DECODER->object_sum = address + size + elf[elf_size - 1];
    return SUCCESS;
}

int rocprof_trace_decoder_codeobj_unload(handle_t handle, uint64_t id) {
    if (id != DECODER->object_id) return ERROR;
    DECODER->object_id = 0;
    return SUCCESS;
}

int rocprof_trace_decoder_get_version(version_t *version) {
    if (version->size != sizeof *version) return INVALID_ARGUMENT;
    *version = (version_t){sizeof *version, 0, 2, 3};
    return SUCCESS;
}

const char *rocprof_trace_decoder_get_info_string(int info) { return info == 1 ? "lost" : NULL; }
const char *rocprof_trace_decoder_get_status_string(int status) { return status ? "bad" : "good"; }

static void emit_all(shaderdata_t *seen, trace_callback deliver, void *user) {
    state_t states[] = {{2, 30}, {9, 31}};
    instruction_t instruction = {15, 0xabcdef, 32, -33, {34, 35}};
    deliver(GFXIP, (void *)12, 0, user);
    EMIT(OCCUPANCY, occupancy_t, {1, 2}, 3, 99, 4, 5, 6, 1 | 7 << 1 | 8 << 4 | 1 << 8 | 100 << 9 | 20 << 16 | 1u << 31);
    EMIT(PERF, perf_t, 10, {11, 12, 13, 14}, 15, 1);
    EMIT(WAVE, wave_t, 20, 21, 22, 23, 24, 25, 26, 99, 64, 27, 28, 2, 1, states, &instruction);
    EMIT(INFO, int, 7);
    EMIT(EVENT, event_t, 40, 41, 14, 42, 43, 3, 44, 45);
    deliver(SHADERDATA, seen, 1, user);
    EMIT(REALTIME, realtime_t, 50, 51, 99);
    EMIT(FREQUENCY, uint64_t, 100000000);
    EMIT(OTHER_SIMD, other_simd_t, 24, 60, 61, 62, 5);
    EMIT(DISPATCH, dispatch_t, 80, 70, 71, 72, 73, 74, 75, 76, 77, 78, 79, 80, 81, 82, {83, 84});
    deliver(42, states, 2, user);
}

int rocprof_trace_decoder_parse(handle_t handle, uint8_t *trace, uint64_t size, trace_callback deliver,
                                void *user) {
    if (!DECODER->isa && !DECODER->object_id) return NOT_IMPLEMENTED;
    if (DECODER->data) DECODER->data(&trace, &size, DECODER->data_user);

    char text[256];
    uint64_t instruction_size = 0, length = 64;
    pc_t pc = {0x100, 1};
    int status = DECODER->isa ? DECODER->isa(text, &instruction_size, &length, pc, DECODER->isa_user) : ERROR;
    if (status == OUT_OF_RESOURCES && length <= sizeof text)
        status = DECODER->isa(text, &instruction_size, &length, pc, DECODER->isa_user);

    shaderdata_t seen = {DECODER->object_sum, 0, live_handles, instruction_size, status ? 0 : length, 2};
    /* Like the early releases, it reads past the end. */
    for (uint64_t i = 0; i < size + 8; i++) seen.value += trace[i];
    emit_all(&seen, deliver, user);
    return size ? SUCCESS : INVALID_SHADER_DATA;
}
