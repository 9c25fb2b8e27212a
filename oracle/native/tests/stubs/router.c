/* A build that no release is: it hands gfx9 traces to the library FOR_GFX9, and the others to
 * FOR_OTHERS. With -DLONG_WAVE=N, one duration is wrong in each wave of more than N instructions. */
#include <dlfcn.h>
#include <stdlib.h>

#include "layouts.h"

#ifndef LONG_WAVE
#define LONG_WAVE UINT64_MAX
#endif

typedef int (*parse_data)(data_callback, trace_callback, isa_callback, void *);
typedef struct {
    uint8_t *trace;
    uint64_t size;
    trace_callback on_records;
    isa_callback isa;
    void *user;
} call_t;

static uint64_t give_trace(uint8_t **trace, uint64_t *size, void *own) {
    call_t *call = own;
    *trace = call->trace;
    *size = call->size;
    call->size = 0;
    return *size;
}

static int take_records(int type, void *records, uint64_t count, void *own) {
    call_t *call = own;
    for (wave_t *wave = records; type == WAVE && wave < (wave_t *)records + count; wave++) {
        if (wave->instruction_count > LONG_WAVE) wave->instructions[LONG_WAVE].duration++;
    }
    return call->on_records(type, records, count, call->user);
}

static int give_code(char *text, uint64_t *bytes, uint64_t *length, pc_t pc, void *own) {
    call_t *call = own;
    return call->isa(text, bytes, length, pc, call->user);
}

int rocprof_trace_decoder_parse_data(data_callback data, trace_callback on_records, isa_callback isa, void *user) {
    call_t call = {.on_records = on_records, .isa = isa, .user = user};
    int status = SUCCESS;
    while (status == SUCCESS && data(&call.trace, &call.size, user)) {
        /* Later headers have their version in bits 7 to 12. */
        int is_gfx9 = call.size > 1 && call.trace[0] < 0x80 && (call.trace[1] & 0x1f) == 0;
        void *library = dlopen(is_gfx9 ? FOR_GFX9 : FOR_OTHERS, RTLD_NOW | RTLD_LOCAL | RTLD_DEEPBIND);
        if (!library) abort();
        parse_data parse = (parse_data)dlsym(library, "rocprof_trace_decoder_parse_data");
        status = parse(give_trace, take_records, give_code, &call);
    }
    return status;
}
