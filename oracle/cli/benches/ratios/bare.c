/* The peer of the trace benchmarks: AMD's library called directly, with callbacks that only count.
 * Usage: bare LIBRARY ISA.TXT TRACE...   The listing must be sorted, as the benchmark writes it. */
#include <dlfcn.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>

typedef struct { uint64_t address, id; } pc_t;
typedef struct { pc_t pc; uint64_t size; char *text; } line_t;
typedef struct { uint8_t *start; uint64_t size; } buffer_t;
enum { WAVE = 3, WAVE_INSTRUCTION_COUNT = 5 };

static line_t *lines;
static size_t line_count;
static uint64_t instructions;

static int by_pc(const void *left, const void *right) {
    const pc_t *a = left, *b = right;
    if (a->id != b->id) return a->id < b->id ? -1 : 1;
    return (a->address > b->address) - (a->address < b->address);
}

static uint64_t on_data(uint8_t **start, uint64_t *size, void *user) {
    buffer_t *trace = user;
    *start = trace->start;
    *size = trace->size;
    trace->size = 0;
    return *size;
}

static int on_records(int type, void *records, uint64_t count, void *user) {
    if (type == WAVE) instructions += ((uint64_t *)records)[WAVE_INSTRUCTION_COUNT];
    return 0;
}

static int on_isa(char *text, uint64_t *size, uint64_t *length, pc_t pc, void *user) {
    const line_t *line = bsearch(&pc, lines, line_count, sizeof *lines, by_pc);
    if (!line) return 3;
    uint64_t capacity = *length;
    *length = strlen(line->text);
    *size = line->size;
    if (*length > capacity) return 2;
    memcpy(text, line->text, *length);
    return 0;
}

int main(int argc, char **argv) {
    void *library = argc > 3 ? dlopen(argv[1], RTLD_NOW) : NULL;
    FILE *listing = library ? fopen(argv[2], "r") : NULL;
    if (!listing) return 2;
    int (*parse)(void *, void *, void *, void *) = dlsym(library, "rocprof_trace_decoder_parse_data");

    line_t line;
    while (fscanf(listing, "%" SCNu64 " %" SCNu64 " %" SCNu64 " %m[^\n]", &line.pc.id,
                  &line.pc.address, &line.size, &line.text) == 4) {
        lines = realloc(lines, ++line_count * sizeof *lines);
        lines[line_count - 1] = line;
    }
    for (int i = 3; i < argc; i++) {
        struct stat file;
        int descriptor = open(argv[i], O_RDONLY);
        if (fstat(descriptor, &file)) return 2;
        buffer_t trace = {mmap(NULL, file.st_size, PROT_READ, MAP_PRIVATE, descriptor, 0), file.st_size};
        if (trace.start == MAP_FAILED || parse(on_data, on_records, on_isa, &trace)) return 1;
    }
    printf("%" PRIu64 "\n", instructions);
    return 0;
}
