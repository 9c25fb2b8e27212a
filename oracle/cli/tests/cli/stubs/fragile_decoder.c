/* A decoder that reports one wave for any trace.
 * -DCRASH makes it die on a trace with a byte 0xe1 behind the header.
 * -DFORGETFUL makes the wave end later when it gets the same trace twice in a row. */
#include <signal.h>
#include <stdint.h>
#include <string.h>

enum { HEADER_BYTES = 8, WAVE = 3, END_TIME = 3 };

int rocprof_trace_decoder_parse_data(uint64_t (*data)(uint8_t **, uint64_t *, void *),
                                     int (*deliver)(int, void *, uint64_t, void *), void *isa, void *user) {
    uint8_t *trace;
    uint64_t size;
    while (data(&trace, &size, user)) {
        int64_t wave[8] = {0};
#ifdef CRASH
        if (size > HEADER_BYTES && memchr(trace + HEADER_BYTES, 0xe1, size - HEADER_BYTES)) raise(SIGSEGV);
#endif
#ifdef FORGETFUL
        static uint64_t previous;
        uint64_t digest = size;
        for (uint64_t index = 0; index < size; index++) digest = digest * 31 + trace[index];
        wave[END_TIME] = digest == previous;
        previous = digest;
#endif
        deliver(WAVE, wave, 1, user);
    }
    return 0;
}
