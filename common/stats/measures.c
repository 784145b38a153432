#include "common/stats/measures.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "common/base/error.h"

#define X(constant, name, meaning) #name,
const char *const COUNTER_NAMES[COUNTER_KINDS] = {COUNTERS(X)};
const char *const GAUGE_NAMES[GAUGE_KINDS] = {GAUGES(X)};
#undef X

const char *const TRAFFIC_NAMES[TRAFFIC_FIGURES] = {"down_bytes", "up_bytes", "down_packets", "up_packets"};

#define RELEASE_POINTERS(array) \
    for (size_t i = 0; i < (array).count; i++) \
        free((array).items[i]); \
    free((array).items); \
    memset(&(array), 0, sizeof(array))

void measures_clear(struct measures *measures)
{
    RELEASE_POINTERS(measures->round_trips);
    RELEASE_POINTERS(measures->classes);
    RELEASE_POINTERS(measures->actions);
    for (size_t i = 0; i < measures->problems.count; i++)
        free(measures->problems.items[i].text);
    free(measures->problems.items);
    memset(&measures->problems, 0, sizeof measures->problems);
    free(measures->faults.items);
    memset(&measures->faults, 0, sizeof measures->faults);
}

void measures_end_window(struct measures *measures, nanos end)
{
    if (end >= measures->counters.window.end)
        return;
    counters_cut_window(&measures->counters, end);
    measures->stopped_early = true;
}

void measures_add_problem(struct measures *measures, enum problem_cause cause, const char *format, ...)
{
    enum {
        MOST_PROBLEMS = 100,
    };
    char text[sizeof((struct error *)0)->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    for (size_t i = 0; i < measures->problems.count; i++)
        if (!strcmp(measures->problems.items[i].text, text))
            return;
    if (measures->problems.count < MOST_PROBLEMS)
        ARRAY_PUSH(measures->problems) = (struct problem){cause, memory_text(text, strlen(text))};
}

struct round_trips *measures_round_trips(struct measures *measures, uint32_t server)
{
    /* Kept in order of server, since the bots look one up for each move. */
    size_t low = 0;
    for (size_t high = measures->round_trips.count; low < high;) {
        const size_t middle = (low + high) / 2;
        struct round_trips *entry = measures->round_trips.items[middle];
        if (entry->server == server)
            return entry;
        if (entry->server < server)
            low = middle + 1;
        else
            high = middle;
    }
    struct round_trips *added = NEW(struct round_trips);
    added->server = server;
    ARRAY_PUSH(measures->round_trips) = NULL;
    struct round_trips **entries = measures->round_trips.items;
    for (size_t i = measures->round_trips.count - 1; i > low; i--)
        entries[i] = entries[i - 1];
    return entries[low] = added;
}

struct class_measures *measures_class(struct measures *measures, uint32_t index)
{
    while (measures->classes.count <= index)
        ARRAY_PUSH(measures->classes) = NEW(struct class_measures);
    return measures->classes.items[index];
}
