#include "bench/speed/peers/verdict.h"

#include <sys/utsname.h>
#include <unistd.h>

#include "bench/run/results/figures.h"
#include "bench/speed/peers/workload.h"
#include "common/part/report.h"
#include "common/stats/problems.h"

/* CPU% from which a process counts as saturated. */
#define SATURATED 85

static json_t *attempt_json(const struct contest *contest, const struct attempt *attempt)
{
    if (!attempt)
        return json_null();
    const struct trial_result *reading = &attempt->reading;
    struct trial trial = contest->trial;
    trial.avatars = attempt->avatars;
    const double us_per_percent = (double)trial.duration / MICROSECOND / 100 / reading->deliveries;
    // clang-format off
    return json_pack("{si sb so so so so so so so so so so so so so}",
        "avatars", (int)attempt->avatars,
        "passed", attempt->passed,
        "world", figure_json(workload_world(&trial)),
        "neighbours", figure_json(reading->deliveries / reading->moves),
        "moves", count_json(reading->moves),
        "complete", count_json(reading->complete),
        "deliveries", count_json(reading->deliveries),
        "acks", count_json(reading->acks),
        "p50_ms", figure_json(reading->p50_ms),
        "p99_ms", figure_json(reading->p99_ms),
        "relay_cpu_percent", figure_json(reading->relay_cpu),
        "load_cpu_percent", figure_json(reading->load_cpu),
        "relay_us_per_delivery", figure_json(reading->relay_cpu * us_per_percent),
        "load_us_per_delivery", figure_json(reading->load_cpu * us_per_percent),
        "problem", *reading->problem ? json_text(reading->problem) : json_null());
    // clang-format on
}

static const struct attempt *attempt_of(const struct contest *contest, const struct probe *probe)
{
    return probe ? &contest->attempts.items[probe - contest->search.probes] : NULL;
}

static const char *limit_of(const struct attempt *failure)
{
    if (!failure)
        return NULL;
    const struct trial_result *reading = &failure->reading;
    if (reading->cause)
        return strcmp(reading->cause, PROBLEM_NAMES[PROBLEM_BOTS]) != 0 ? reading->cause : "load";
    if (reading->relay_cpu >= SATURATED)
        return reading->load_cpu >= SATURATED ? "both" : "relay";
    return reading->load_cpu >= SATURATED ? "load" : "latency";
}

/* NAN unless a search has ended. */
static double most_avatars(const struct sitting *sitting, const struct contest *contest)
{
    if (!contest || contest->next_size || sitting->avatars)
        return NAN;
    const struct probe *best = search_best(&contest->search);
    return best ? best->size : 0;
}

static json_t *contest_json(const struct sitting *sitting, const struct contest *contest,
                            const struct contest *better_peer)
{
    const struct attempt *failure = attempt_of(contest, search_limit(&contest->search));
    const double most = most_avatars(sitting, contest);
    const nanos tick = contest->trial.tick;
    json_t *trials = json_array();
    for (size_t i = 0; i < contest->attempts.count; i++)
        json_array_append_new(trials, attempt_json(contest, &contest->attempts.items[i]));
    // clang-format off
    return json_pack("{ss so so so ss? so so so}",
        "system", contest->system->name,
        "tick_ms", figure_json(tick == HOLD_AUTO ? NAN : nanos_to_ms(tick)),
        "avatars", count_json(most),
        "ratio", figure_json(most / most_avatars(sitting, better_peer)),
        "limit", contest->next_size ? NULL : limit_of(failure),
        "passed", attempt_json(contest, attempt_of(contest, search_best(&contest->search))),
        "failed", attempt_json(contest, failure),
        "trials", trials);
    // clang-format on
}

/* NULL while any peer's search is open. */
static const struct contest *find_better_peer(const struct sitting *sitting, size_t cell)
{
    const struct contest *better = NULL;
    for (size_t i = 0; i < sitting->contests[cell].count; i++) {
        const struct contest *contest = &sitting->contests[cell].items[i];
        if (contest->system->family == FAMILY_DVE)
            continue;
        if (isnan(most_avatars(sitting, contest)))
            return NULL;
        if (!better || most_avatars(sitting, contest) > most_avatars(sitting, better))
            better = contest;
    }
    return better;
}

static json_t *cell_json(const struct sitting *sitting, size_t cell)
{
    const struct contest *better = find_better_peer(sitting, cell);
    json_t *systems = json_array();
    for (size_t i = 0; i < sitting->contests[cell].count; i++)
        json_array_append_new(systems, contest_json(sitting, &sitting->contests[cell].items[i], better));
    return json_pack("{ss si so ss? so}", "cell", CELLS[cell].name, "neighbours", (int)CELLS[cell].neighbours,
                     "sockets", CELLS[cell].sockets ? json_integer(CELLS[cell].sockets) : json_null(),
                     "better_peer", better ? better->system->name : NULL, "systems", systems);
}

static json_t *hardware_json(const struct sitting *sitting)
{
    struct utsname system = {0};
    uname(&system);
    json_t *origin = origin_of_this_process(false);
    /* The origin counts the cores that this process may use, and by now it is pinned to one. */
    json_t *hardware = json_pack("{sO si so si si}", "cpu", json_object_get(origin, "cpu"), "cores",
                                 (int)sysconf(_SC_NPROCESSORS_ONLN), "kernel", json_text(system.release),
                                 "relay_cpu", (int)sitting->cpus[0], "load_cpu", (int)sitting->cpus[1]);
    json_decref(origin);
    return hardware;
}

json_t *verdict_json(const struct sitting *sitting)
{
    json_t *cells = json_array();
    for (size_t cell = 0; cell < CELL_COUNT; cell++)
        if (sitting->contests[cell].count)
            json_array_append_new(cells, cell_json(sitting, cell));
    // clang-format off
    return json_pack("{si sO so so so so so}",
        "format", 1,
        "versions", sitting->versions,
        "hardware", hardware_json(sitting),
        "seed", json_integer((json_int_t)sitting->seed),
        "trial_s", figure_json(nanos_to_seconds(sitting->duration)),
        "elapsed_s", figure_json(nanos_to_seconds(sitting->elapsed)),
        "cells", cells);
    // clang-format on
}
