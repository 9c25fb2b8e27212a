/* A client of the decoder's C interfaces, which prints the records as JSON lines.
 *
 * usage: client LIBRARY parse_data|handle|handle_pull|batches|handle_batches LISTING TRACE...
 *
 * Its structs are written from AMD's documented layouts, and share nothing with the library's
 * source. `batches` prints only the type and count of each callback.
 *
 * FILTERS in the environment holds record filters to set on the handle in turn, with `;` between
 * them. Each is `null`, or its size and then SIZE:TYPE:FLAGS for each request. Their statuses go to
 * standard error. */

#include <dlfcn.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef struct { uint64_t address, code_object; } pc_t;
typedef struct { uint64_t value; } handle_t;
typedef struct { int32_t state, duration; } state_t;
typedef struct { uint32_t category : 8, stall : 24; int32_t duration; int64_t time; pc_t pc; } instruction_t;
typedef struct { int64_t time; uint16_t events[4]; uint8_t cu, bank; } perf_t;
typedef struct { int64_t time; uint64_t value; uint8_t cu, simd, slot, flags; uint32_t reserved; } shaderdata_t;
typedef struct { int64_t shader_clock; uint64_t realtime_clock, reserved; } realtime_t;
typedef struct { uint64_t size; int64_t time; uint16_t cycles; uint8_t wgp, category; } other_simd_t;

typedef struct {
    pc_t pc;
    uint64_t time;
    uint8_t reserved, cu, simd, slot;
    uint32_t start : 1, me : 3, pipe : 4, is_ext : 1, workgroup : 7, cluster : 5;
} occupancy_t;

typedef struct {
    uint8_t cu, simd, slot, contexts, dispatcher, workgroup, cluster, reserved;
    uint64_t size;
    int64_t begin, end;
    uint64_t state_count, instruction_count;
    const state_t *states;
    const instruction_t *instructions;
} wave_t;

typedef struct {
    uint64_t size;
    int64_t time;
    int32_t type;
    uint8_t me, pipe;
    uint16_t flags;
    uint64_t payload, byte_offset;
} event_t;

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

typedef struct { uint64_t size; uint32_t type, flags; } request_t;
typedef struct { uint64_t size; const request_t *requests; uint64_t count; } filter_t;

enum { GFXIP, OCCUPANCY, PERF, WAVE, INFO, EVENT, SHADERDATA, REALTIME, FREQUENCY, OTHER_SIMD, DISPATCH };
enum { SUCCESS, ERROR, OUT_OF_RESOURCES, INVALID_ARGUMENT };

typedef uint64_t data_callback(uint8_t **, uint64_t *, void *);
typedef int trace_callback(int, void *, uint64_t, void *);
typedef int isa_callback(char *, uint64_t *, uint64_t *, pc_t, void *);

typedef struct { pc_t pc; uint64_t size; char *text; } line_t;
typedef struct { line_t *lines; size_t line_count; char **traces; uint8_t *buffer; } client_t;

#define U "%" PRIu64
#define I "%" PRId64

static void require(int condition, const char *what) {
    if (!condition) {
        fprintf(stderr, "client: %s\n", what);
        exit(1);
    }
}

static void print_wave(const wave_t *w) {
    printf("\"wave\",\"cu\":%d,\"simd\":%d,\"wave_id\":%d,\"contexts\":%d,\"dispatcher\":%d,"
           "\"workgroup\":%d,\"cluster\":%d,\"begin_time\":" I ",\"end_time\":" I ",\"timeline\":[",
           w->cu, w->simd, w->slot, w->contexts, w->dispatcher, w->workgroup, w->cluster, w->begin, w->end);
    for (uint64_t i = 0; i < w->state_count; i++)
        printf("%s[%d,%d]", i ? "," : "", w->states[i].state, w->states[i].duration);
    printf("],\"instructions\":[");
    for (uint64_t i = 0; i < w->instruction_count; i++) {
        const instruction_t *n = &w->instructions[i];
        printf("%s[" I ",%d,%d,%d," U "," U "]", i ? "," : "", n->time, n->category, n->stall,
               n->duration, n->pc.code_object, n->pc.address);
    }
    printf("]");
}

static void print_record(int type, const void *records, uint64_t i) {
    if (type == OCCUPANCY) {
        const occupancy_t *r = (const occupancy_t *)records + i;
        printf("\"occupancy\",\"time\":" U ",\"cu\":%d,\"simd\":%d,\"wave_id\":%d,\"start\":%d,"
               "\"pc\":[" U "," U "],\"me\":%d,\"pipe\":%d,\"is_ext\":%d,\"workgroup\":%d,\"cluster\":%d",
               r->time, r->cu, r->simd, r->slot, r->start, r->pc.code_object, r->pc.address, r->me,
               r->pipe, r->is_ext, r->workgroup, r->cluster);
    } else if (type == PERF) {
        const perf_t *r = (const perf_t *)records + i;
        printf("\"perf_event\",\"time\":" I ",\"cu\":%d,\"bank\":%d,\"events\":[%d,%d,%d,%d]", r->time,
               r->cu, r->bank, r->events[0], r->events[1], r->events[2], r->events[3]);
    } else if (type == WAVE) {
        print_wave((const wave_t *)records + i);
    } else if (type == INFO) {
        printf("\"info\",\"code\":%d", ((const int *)records)[i]);
    } else if (type == EVENT) {
        const event_t *r = (const event_t *)records + i;
        require(r->size == sizeof *r, "an event states another size");
        printf("\"event\",\"time\":" I ",\"kind\":%d,\"me\":%d,\"pipe\":%d,\"flags\":%d,\"payload\":" U
               ",\"byte_offset\":" U, r->time, r->type, r->me, r->pipe, r->flags, r->payload, r->byte_offset);
    } else if (type == SHADERDATA) {
        const shaderdata_t *r = (const shaderdata_t *)records + i;
        printf("\"shaderdata\",\"time\":" I ",\"cu\":%d,\"simd\":%d,\"wave_id\":%d,\"flags\":%d,\"value\":" U,
               r->time, r->cu, r->simd, r->slot, r->flags, r->value);
    } else if (type == REALTIME) {
        const realtime_t *r = (const realtime_t *)records + i;
        printf("\"realtime\",\"shader_clock\":" I ",\"realtime_clock\":" U, r->shader_clock, r->realtime_clock);
    } else if (type == FREQUENCY) {
        printf("\"rt_frequency\",\"hz\":" U, ((const uint64_t *)records)[i]);
    } else if (type == OTHER_SIMD) {
        const other_simd_t *r = (const other_simd_t *)records + i;
        require(r->size == sizeof *r, "an instruction of the other SIMD states another size");
        printf("\"other_simd\",\"time\":" I ",\"cycles\":%d,\"wgp\":%d,\"category\":%d", r->time,
               r->cycles, r->wgp, r->category);
    } else {
        const dispatch_t *r = (const dispatch_t *)records + i;
        require(type == DISPATCH && r->size == sizeof *r, "an unknown record");
        printf("\"dispatch\",\"time\":" I ",\"me\":%d,\"pipe\":%d,\"user_sgprs\":%d,\"flags\":%d,"
               "\"vgprs\":%u,\"sgprs\":%u,\"lds_size\":%u,\"thread_dims\":[%u,%u,%u],\"packet_address\":" U
               ",\"byte_offset\":" U ",\"entry\":[" U "," U "]",
               r->time, r->me, r->pipe, r->user_sgprs, r->flags, r->vgprs, r->sgprs, r->lds_size, r->x,
               r->y, r->z, r->packet, r->byte_offset, r->entry.code_object, r->entry.address);
    }
}

static int on_records(int type, void *records, uint64_t count, void *userdata) {
    if (type == GFXIP) printf("{\"record\":\"gfxip\",\"major\":" U "}\n", (uint64_t)records);
    for (uint64_t i = 0; i < count; i++) {
        printf("{\"record\":");
        print_record(type, records, i);
        puts("}");
    }
    return SUCCESS;
}

static int on_batch(int type, void *records, uint64_t count, void *userdata) {
    printf("type %d count " U "\n", type, count);
    return ERROR; /* which a decoder ignores */
}

static int by_pc(const void *left, const void *right) {
    const pc_t *a = left, *b = right;
    if (a->code_object != b->code_object) return a->code_object < b->code_object ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static int on_isa(char *text, uint64_t *size, uint64_t *length, pc_t pc, void *userdata) {
    const client_t *client = userdata;
    const line_t *line = bsearch(&pc, client->lines, client->line_count, sizeof *line, by_pc);
    if (!line) return INVALID_ARGUMENT;
    uint64_t room = *length;
    *length = strlen(line->text);
    if (*length > room) return OUT_OF_RESOURCES;
    memcpy(text, line->text, *length);
    *size = line->size;
    return SUCCESS;
}

static uint64_t on_data(uint8_t **buffer, uint64_t *size, void *userdata) {
    client_t *client = userdata;
    free(client->buffer);
    *buffer = client->buffer = NULL;
    *size = 0;
    if (!*client->traces) return 0;
    FILE *file = fopen(*client->traces++, "rb");
    require(file && fseek(file, 0, SEEK_END) == 0, "cannot open the trace");
    *size = ftell(file);
    rewind(file);
    /* AMD's older releases read a little past the end. */
    *buffer = client->buffer = calloc(*size + 64, 1);
    require(fread(*buffer, 1, *size, file) == *size, "cannot read the trace");
    fclose(file);
    return *size;
}

static void read_listing(const char *path, client_t *client) {
    FILE *file = fopen(path, "r");
    require(file != NULL, "cannot open the listing");
    size_t room = 1;
    client->lines = malloc(sizeof(line_t));
    line_t line;
    while (fscanf(file, U " " U " " U " %m[^\n]", &line.pc.code_object, &line.pc.address, &line.size, &line.text) == 4) {
        if (client->line_count == room) client->lines = realloc(client->lines, (room *= 2) * sizeof line);
        client->lines[client->line_count++] = line;
    }
    fclose(file);
    qsort(client->lines, client->line_count, sizeof line, by_pc);
}

#define CALL(name, ...) ((int (*)(__VA_ARGS__))dlsym(library, "rocprof_trace_decoder_" name))

static void set_filters(void *library, handle_t handle, char *filters) {
    for (char *text; (text = strsep(&filters, ";"));) {
        uint64_t requests[64] = {0}, *next = requests;
        filter_t filter = {.requests = (request_t *)requests};
        int is_null = !strcmp(text, "null"), length;
        filter.size = strtoull(text, &text, 10);
        for (request_t r; sscanf(text, " " U ":%u:%u%n", &r.size, &r.type, &r.flags, &length) == 3; text += length) {
            memcpy(next, &r, sizeof r);
            next += r.size % 64 / 8;
            filter.count++;
        }
        fprintf(stderr, "%d", CALL("set_record_filter", handle_t, filter_t *)(handle, is_null ? NULL : &filter));
    }
}

static int parse_with_handle(void *library, client_t *client, int pull, trace_callback *on_trace) {
    handle_t handle;
    uint8_t *buffer = NULL;
    uint64_t size = 0;
    require(!CALL("create_handle", handle_t *)(&handle), "no handle");
    require(!CALL("set_isa_callback", handle_t, isa_callback *, void *)(handle, on_isa, client), "no ISA");
    set_filters(library, handle, getenv("FILTERS"));
    if (pull)
        require(!CALL("set_se_data_callback", handle_t, data_callback *, void *)(handle, on_data, client), "no data");
    else
        on_data(&buffer, &size, client);
    int status = CALL("parse", handle_t, void *, uint64_t, trace_callback *, void *)(handle, buffer, size, on_trace, NULL);
    require(!CALL("destroy_handle", handle_t)(handle), "the handle is gone");
    return status;
}

int main(int count, char **arguments) {
    require(count > 4, "too few arguments");
    void *library = dlopen(arguments[1], RTLD_NOW | RTLD_LOCAL);
    require(library != NULL, "cannot load the library");
    const char *mode = arguments[2];
    client_t client = {.traces = arguments + 4};
    read_listing(arguments[3], &client);

    trace_callback *on_trace = strstr(mode, "batches") ? on_batch : on_records;
    int status = strncmp(mode, "handle", 6)
        ? CALL("parse_data", data_callback *, trace_callback *, isa_callback *, void *)(on_data, on_trace, on_isa, &client)
        : parse_with_handle(library, &client, !strcmp(mode, "handle_pull"), on_trace);
    printf("{\"record\":\"status\",\"code\":%d}\n", status);
    return dlclose(library);
}
