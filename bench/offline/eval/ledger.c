#include "bench/offline/eval/ledger.h"

double costs_price(const struct costs *costs, enum cost_kind kind, unsigned term)
{
    return costs->coefficients[kind][COST_TIME][term] + costs->coefficients[kind][COST_DATA][term];
}

void ledger_settle(struct ledger *ledger, const struct costs *costs)
{
    ledger->unavoidable +=
        costs_price(costs, COST_UPDATE, TERM_NEIGHBOURS) *
            (double)ledger->quantities[COST_UPDATE][TERM_NEIGHBOURS] +
        costs_price(costs, COST_OVERFULL, TERM_OVERFULL) * ((double)ledger->beyond_capacity / (double)SECOND);
    ledger->beyond_capacity = 0;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        for (unsigned term = 0; term < COST_TERM_COUNTS[kind]; term++) {
            const double quantity =
                (double)ledger->quantities[kind][term] / (kind == COST_OVERFULL ? (double)SECOND : 1);
            for (enum cost_unit unit = 0; unit < COST_UNITS; unit++)
                ledger->charged[kind][unit] += costs->coefficients[kind][unit][term] * quantity;
            ledger->quantities[kind][term] = 0;
        }
}

struct eval_cost ledger_cost(const struct ledger *ledger, const struct costs *costs)
{
    struct ledger settled = *ledger;
    ledger_settle(&settled, costs);
    struct eval_cost cost = {0};
    double *const by_kind[COST_KINDS] = {&cost.update, &cost.assign, &cost.overfull};
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++) {
        *by_kind[kind] = settled.charged[kind][COST_TIME] + settled.charged[kind][COST_DATA];
        cost.time += settled.charged[kind][COST_TIME];
        cost.data += settled.charged[kind][COST_DATA];
    }
    cost.total = cost.time + cost.data;
    cost.avoidable = cost.total - settled.unavoidable;
    return cost;
}
