/* What one allocation has been charged. Quantities are summed as integers and priced only when a coefficient
 * changes, so the cost does not depend on the order of an instant's events or on how time is cut up. */
#pragma once

#include "bench/offline/eval/eval.h"

/* What each cost's coefficients multiply. */
enum {
    TERM_NEIGHBOURS = 0,
    TERM_REMOTE_NEIGHBOURS,
    TERM_NEIGHBOUR_SERVERS,
};

enum {
    TERM_OTHERS_ON_NEW = 0,
    TERM_OTHERS_ON_OLD,
    TERM_ALL_CLIENTS,
    TERM_ALL_SERVERS,
};

enum {
    TERM_OVERFULL = 0,
};

/* All zero is empty. */
struct ledger {
    __uint128_t quantities[COST_KINDS][COST_TERMS]; /* not priced yet; overfull ones in client-nanoseconds */
    __uint128_t beyond_capacity;                    /* the part of those that no allocation avoids */
    double charged[COST_KINDS][COST_UNITS], unavoidable;
};

/* A term's coefficients for time and data, summed. */
double costs_price(const struct costs *costs, enum cost_kind kind, unsigned term);

/* Prices the quantities so far. Call it before a coefficient changes. */
void ledger_settle(struct ledger *ledger, const struct costs *costs);
struct eval_cost ledger_cost(const struct ledger *ledger, const struct costs *costs);
