#include "common/log/event.h"

#include <glib.h>

const struct costs DEFAULT_COSTS = {{
    [COST_UPDATE][COST_DATA] = {1, 1, 0},
    [COST_ASSIGN][COST_DATA] = {1, 1, 0, 0},
    [COST_OVERFULL][COST_TIME] = {30},
}};

const char *const LOGFILE_NAMES[LOGFILE_KINDS] = {"state", "architecture", "allocation"};
const char *const COST_NAMES[COST_KINDS] = {"update", "assign", "overfull"};
const char *const COST_UNIT_NAMES[COST_UNITS] = {"time", "data"};
const unsigned COST_TERM_COUNTS[COST_KINDS] = {3, 4, 1};

char *logfile_path(const char *folder, enum logfile kind)
{
    g_autofree char *name = g_strconcat(LOGFILE_NAMES[kind], ".log", NULL);
    return g_build_filename(folder, name, NULL);
}

enum logfile event_logfile(const struct event *event)
{
    switch (event->type) {
    case EVENT_CLIENT_CREATE:
    case EVENT_CLIENT_UPDATE:
    case EVENT_CLIENT_DESTROY:
        return LOGFILE_STATE;
    case EVENT_ASSIGN:
        return LOGFILE_ALLOCATION;
    default:
        return LOGFILE_ARCHITECTURE;
    }
}

size_t costs_to_events(const struct costs *costs, nanos time, struct event events[COST_KINDS * COST_UNITS])
{
    size_t count = 0;
    for (enum cost_kind kind = 0; kind < COST_KINDS; kind++)
        for (enum cost_unit unit = 0; unit < COST_UNITS; unit++) {
            struct event event = {.time = time, .type = EVENT_COST_SET, .cost = {.kind = kind, .unit = unit}};
            bool charged = false;
            for (size_t term = 0; term < COST_TERMS; term++) {
                event.cost.coefficients[term] = costs->coefficients[kind][unit][term];
                charged |= event.cost.coefficients[term] != 0;
            }
            if (charged)
                events[count++] = event;
        }
    return count;
}
