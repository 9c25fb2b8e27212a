/* A stand-in for librocprofv3-list-avail.so, with one CPU and one GPU.
 *
 * By default it has the interface of ROCm 6.4. HANDLES gives that of ROCm 7, and SPM its later
 * additions. FAULT is a statement to run when the agents are counted. */

#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#ifndef FAULT
#define FAULT
#endif

enum { NODE = 4, CPU_HANDLE = 70, GPU_HANDLE = 71, FIRST_ID = 100, COUNTERS = 3 };

static const struct {
    const char *name, *description, *block, *expression;
    size_t dimensions;
} counters[COUNTERS] = {
    {"PerCu", "Waves, \"per\" CU", "", "reduce(SQ_WAVES,sum)/simd_count", 1},
    {"SQ_WAVES", "Waves\033[2J", "SQ", "", 2},
    {"simd_count", "Constant value simd_count from agent properties", "", "", 0},
};
static const char *const dimension_names[] = {"DIMENSION_INSTANCE", "DIMENSION_XCC"};
static const uint64_t dimension_sizes[] = {1, 8};

size_t get_number_of_dimensions(uint64_t id) { return counters[id - FIRST_ID].dimensions; }

size_t get_number_of_agents(void) {
    puts("a line of the library's own log");
    fflush(stdout);
    FAULT;
#ifdef HANDLES
    return 2;
#else
    return 1;
#endif
}

size_t get_number_of_pc_sample_configs(uint64_t agent) {
    return getenv("ROCPROFILER_PC_SAMPLING_BETA_ENABLED") && (agent == NODE || agent == GPU_HANDLE);
}

#ifndef HANDLES

static int initialised;

void avail_tool_init(void) { initialised = 1; }
uint64_t get_agent_node_id(int index) { return NODE + index; }
int get_number_of_counters(uint64_t node) { return initialised && node == NODE ? COUNTERS : 0; }

void get_counters_info(uint64_t node, int index, uint64_t *id, const char **name,
                       const char **description, int *is_derived) {
    *id = FIRST_ID + index;
    *name = counters[index].name;
    *description = counters[index].description;
    *is_derived = *counters[index].expression != 0;
}

void get_counter_block(uint64_t node, int index, const char **block) {
    *block = counters[index].block;
}

void get_counter_expression(uint64_t node, int index, const char **expression) {
    *expression = counters[index].expression;
}

void get_counter_dimension(uint64_t id, uint64_t index, uint64_t *dimension, const char **name,
                           uint64_t *last) {
    *dimension = index;
    *name = dimension_names[index];
    *last = dimension_sizes[index] - 1;
}

void get_pc_sample_config(uint64_t node, int index, const char **method, const char **unit,
                          uint64_t *least, uint64_t *most) {
    *method = "ROCPROFILER_PC_SAMPLING_METHOD_HOST_TRAP";
    *unit = "ROCPROFILER_PC_SAMPLING_UNIT_TIME";
    *least = 512;
    *most = UINT64_MAX;
}

#else

void agent_handles(uint64_t *handles, size_t count) {
    for (size_t i = 0; i < count; i++) handles[i] = CPU_HANDLE + i;
}

void agent_info(uint64_t agent, const char **json) {
    *json = agent == CPU_HANDLE
                ? "{\"type\":1,\"node_id\":0,\"logical_node_type_id\":0,\"name\":\"a CPU\"}"
                : "{\"type\":2,\"node_id\":4,\"logical_node_type_id\":0,\"name\":\"gfx942\"}";
}

size_t get_number_of_agent_counters(uint64_t agent) { return agent == GPU_HANDLE ? COUNTERS : 0; }

void agent_counter_handles(uint64_t *handles, uint64_t agent, size_t count) {
    for (size_t i = 0; i < count && agent == GPU_HANDLE; i++) handles[i] = FIRST_ID + i;
}

void counter_info(uint64_t id, const char **name, const char **description, uint8_t *is_derived,
                  uint8_t *is_constant
#ifdef SPM
                  , uint8_t *has_spm
#endif
) {
    *name = counters[id - FIRST_ID].name;
    *description = counters[id - FIRST_ID].description;
    *is_derived = *counters[id - FIRST_ID].expression != 0;
    *is_constant = counters[id - FIRST_ID].dimensions == 0;
#ifdef SPM
    *has_spm = !*is_derived;
#endif
}

void counter_block(uint64_t id, const char **block) { *block = counters[id - FIRST_ID].block; }

void counter_expression(uint64_t id, const char **expression) {
    *expression = counters[id - FIRST_ID].expression;
}

void counter_dimension_ids(uint64_t id, uint64_t *dimensions, size_t count) {
    for (size_t i = 0; i < count; i++) dimensions[i] = 7 + i;
}

void counter_dimension(uint64_t id, uint64_t dimension, const char **name, uint64_t *size) {
    *name = dimension_names[dimension - 7];
    *size = dimension_sizes[dimension - 7];
}

void pc_sample_config(uint64_t agent, uint64_t index, uint64_t *method, uint64_t *unit,
                      uint64_t *least, uint64_t *most, uint64_t *flags) {
    *method = 2;
    *unit = 3;
    *least = 512;
    *most = UINT64_MAX;
    *flags = 1;
}

#endif

#ifdef SPM

size_t get_number_of_spm_configs(uint64_t agent) { return agent == GPU_HANDLE; }

void spm_sample_interval_config(uint64_t agent, uint64_t index, uint64_t *type, uint64_t *least,
                                uint64_t *most) {
    *type = 1;
    *least = 32;
    *most = 65504;
}

#endif
