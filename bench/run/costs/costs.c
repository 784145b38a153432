#include "bench/run/costs/costs.h"

const char *const OPERATION_NAMES[OP_KINDS] = {
#define X(constant, name, set, warm, cold) #name,
    OPERATIONS(X)
#undef X
};

const enum working_set OPERATION_SETS[OP_KINDS] = {
#define X(constant, name, set, warm, cold) SET_##set,
    OPERATIONS(X)
#undef X
};

const struct cpu_costs TYPICAL_COSTS = {
#define X(constant, name, set, when_warm, when_cold) \
    .warm[OP_##constant] = (when_warm), .cold[OP_##constant] = (when_cold),
    OPERATIONS(X)
#undef X
};

double coldness(enum working_set set, double size)
{
    /* Each takes a few megabytes, which is between a core's own cache and the shared one. */
    static const double HALF_COLD[SET_KINDS] = {
        [SET_SOCKETS] = 1500, [SET_AVATARS] = 20000, [SET_VIEWS] = 100000};
    return set == SET_NONE ? 0 : size / (size + HALF_COLD[set]);
}

double costs_total(const struct cpu_costs *costs, const struct operations *operations)
{
    double total = 0;
    for (int term = 0; term < TERM_COUNT; term++)
        total += costs->terms[term] * operations->terms[term];
    return total;
}
