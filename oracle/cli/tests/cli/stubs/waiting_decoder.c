/* A decoder that, given a trace of TRACE_BYTES, writes its pid to $PID_FILE and waits for ever. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

typedef uint64_t (*next_chunk)(uint8_t **bytes, uint64_t *length, void *user);

int rocprof_trace_decoder_parse_data(next_chunk next, void *on_records, void *isa, void *user) {
    uint8_t *bytes;
    uint64_t length = 0;
    next(&bytes, &length, user);
    if (length != TRACE_BYTES) return 0;

    FILE *file = fopen(getenv("PID_FILE"), "w");
    fprintf(file, "%d\n", (int)getpid());
    fclose(file);
    for (;;) pause();
}

const char *rocprof_trace_decoder_get_info_string(int info) { return "info"; }
const char *rocprof_trace_decoder_get_status_string(int status) { return "status"; }
