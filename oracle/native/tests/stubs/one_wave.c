/* A library with only parse_data, which knows the records of one_wave.sqtt by heart.
 * -DFAULT=<function> makes it misbehave, except on a trace of SPARED bytes. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "layouts.h"

#ifndef FAULT
#define FAULT none
#endif
#ifndef SPARED
#define SPARED -1
#endif

static instruction_t instructions[] = {{6, 0, 1, 3, {4096, 0}}, {6, 0, 1, 5, {4100, 0}}, {11, 0, 4, 6, {4104, 0}}};
static state_t states[] = {{1, 2}, {2, 7}};
static wave_t wave = {0, 0, 2, .begin = 1, 10, 2, 3, states, instructions};
static occupancy_t occupancy[] = {{{4096, 0}, 1, .slot = 2, 1}, {{4096, 0}, 10, .slot = 2, 0}};

static trace_callback deliver;
static void *user;

/* Each returns whether the records are delivered after it. */
int none(void) { return 1; }
int nothing(void) { return 0; }
int crash(void) { fputs("about to \033[2Jcrash\n", stderr); return raise(SIGSEGV); }
int quit(void) { exit(0); }
int hang(void) { for (;;) pause(); }
int print_for_ever(void) { for (;;) puts("still here, and still printing"); }
int deliver_for_ever(void) { for (;;) deliver(OCCUPANCY, calloc(4096, sizeof *occupancy), 4096, user); }
int allocate(void) { if (!(user = malloc(1ul << 30))) abort(); exit(7); }
int chatter(void) { puts("{\"record\":\"wave\"}"); return fflush(stdout) + getchar() == EOF; }
int scribble(void) { for (int fd = 3; fd < 16; fd++) (void)!write(fd, "not a frame at all", 18); return 1; }
int misalign(void) { return deliver(WAVE, (char *)&wave + 1, 1, user); }
int wrong_stall(void) { instructions[1].stall = 4; return 1; }
int debug_record(void) { deliver(5, "no layout", 9, user); return 1; }
int fork_and_hang(void) { (void)!fork(); return hang(); }

#ifdef AT_LOAD
__attribute__((constructor)) static void at_load(void) { AT_LOAD(); }
#endif

#ifdef MINOR
int rocprof_trace_decoder_get_version(version_t *version) {
    *version = (version_t){sizeof *version, 0, MINOR, PATCH};
    return SUCCESS;
}
#endif

#ifdef DROP_IN
const char *rocprof_oracle_identity(void) { return "rocprof-oracle 0.1.0 profile 0.1.5"; }
#endif

int rocprof_trace_decoder_parse_data(data_callback data, trace_callback on_records, isa_callback isa, void *userdata) {
    uint8_t *trace;
    uint64_t size;
    deliver = on_records;
    user = userdata;
    while (data(&trace, &size, user)) {
        if (size != SPARED && !FAULT()) continue;
        deliver(GFXIP, (void *)12, 0, user);
        deliver(WAVE, &wave, 1, user);
        deliver(OCCUPANCY, occupancy, 2, user);
    }
    return SUCCESS;
}
