#include "bench/speed/peers/sitting.h"

#include <enet/enet.h>
#include <glib.h>

#include "bench/run/launch/machine.h"
#include "bench/speed/peers/redis_server.h"
#include "bench/support/output/folder.h"
#include "bench/support/process/process.h"
#include "common/base/descriptors.h"
#include "common/scenario/scenario.h"

#define PRECISION 0.07
/* Just under the square of the precision, so that one bisection settles a good guess. */
#define FIRST_STRIDE 1.14

enum {
    OTHER_DESCRIPTORS = 64,
};

/* One hardware thread each of two cores, in the order that `dve run --pin` deals them. */
static bool choose_cpus(struct sitting *sitting, struct error *error)
{
    json_t *cores = machine_cores();
    const bool enough = json_array_size(cores) >= COUNT_OF(sitting->cpus);
    for (size_t i = 0; enough && i < COUNT_OF(sitting->cpus); i++)
        sitting->cpus[i] = (unsigned)strtoul(json_string_value(json_array_get(cores, i)), NULL, 10);
    json_decref(cores);
    return enough || error_input(error, "two cores are needed, one for the relay and one for its load");
}

static bool note_version(json_t *versions, enum family family, struct error *error)
{
    if (family == FAMILY_ENET) {
        const ENetVersion version = enet_linked_version();
        json_object_set_new(versions, "enet",
                            json_sprintf("%u.%u.%u", ENET_VERSION_GET_MAJOR(version),
                                         ENET_VERSION_GET_MINOR(version), ENET_VERSION_GET_PATCH(version)));
    } else if (family == FAMILY_REDIS && !json_object_get(versions, "redis")) {
        g_autofree char *version = redis_server_version(error);
        return version && !json_object_set_new(versions, "redis", json_string(version));
    }
    return true;
}

static struct contest contest_new(const struct sitting *sitting, size_t cell, const struct system *system)
{
    const struct entry entry = system->entries[cell];
    const nanos chosen = sitting->ticks[system->family];
    const struct trial trial = {
        .neighbours = CELLS[cell].neighbours,
        .sockets = CELLS[cell].sockets,
        .duration = sitting->duration,
        .seed = sitting->seed,
        .tick = chosen == TICK_UNSET || entry.tick == HOLD_AUTO ? entry.tick : chosen,
        .plain = system->plain,
        .relay_cpu = sitting->cpus[0],
        .load_cpu = sitting->cpus[1],
    };
    return (struct contest){system,
                            trial,
                            sitting->avatars ? sitting->avatars : entry.guess,
                            {.least = FEWEST_AVATARS,
                             .most = MOST_AVATARS,
                             .precision = PRECISION,
                             .first_stride = FIRST_STRIDE}};
}

bool sitting_prepare(struct sitting *sitting, struct error *error)
{
    sitting->versions = json_pack("{ss}", "dve", DVE_VERSION);
    if (!choose_cpus(sitting, error))
        return false;
    bool any = false;
    for (size_t cell = 0; cell < CELL_COUNT; cell++) {
        for (size_t i = 0; sitting->cells[cell] && i < SYSTEM_COUNT; i++) {
            if (!sitting->systems[i] || !SYSTEMS[i].entries[cell].guess)
                continue;
            if (!note_version(sitting->versions, SYSTEMS[i].family, error))
                return false;
            ARRAY_PUSH(sitting->contests[cell]) = contest_new(sitting, cell, &SYSTEMS[i]);
            any = true;
        }
    }
    return any || error_input(error, "nothing to measure: ENet has no part in the cells with shared sockets");
}

static bool check_descriptors(const struct trial *trial, struct error *error)
{
    const uint64_t limit = descriptors_raise_limit();
    return trial->sockets || trial->avatars + OTHER_DESCRIPTORS <= limit ||
           error_input(error,
                       "too many sockets for the limit of %" G_GUINT64_FORMAT
                       " open files; raise the hard limit (ulimit -Hn)",
                       limit);
}

static void show_progress(const struct cell *cell, const struct contest *contest,
                          const struct attempt *attempt)
{
    const struct trial_result *reading = &attempt->reading;
    fprintf(stderr,
            "%-9s  %-11s %6u avatars  %s  p50 %5.1f ms, p99 %5.1f ms, relay %3.0f%%, load %3.0f%%%s%s\n",
            cell->name, contest->system->name, attempt->avatars, attempt->passed ? "pass" : "FAIL",
            reading->p50_ms, reading->p99_ms, reading->relay_cpu, reading->load_cpu,
            *reading->problem ? "; " : "", reading->problem);
}

static bool take_turn(const struct sitting *sitting, const struct cell *cell, struct contest *contest,
                      const char *scratch, struct error *error)
{
    struct trial trial = contest->trial;
    trial.avatars = contest->next_size;
    trial.scratch = scratch;
    struct attempt attempt = {trial.avatars};
    if (!check_descriptors(&trial, error) || !contest->system->run(&trial, &attempt.reading, error))
        return error_context(error, "%s with %u avatars in %s", contest->system->name, trial.avatars,
                             cell->name);
    attempt.passed = attempt.reading.p99_ms < LAST_ACK_LIMIT_MS && !*attempt.reading.problem;
    ARRAY_PUSH(contest->attempts) = attempt;
    contest->search.probes[contest->search.count++] =
        (struct probe){attempt.avatars, attempt.passed ? STANDING_PASSED : STANDING_HEAVY, .is_noisy = true};
    contest->next_size = sitting->avatars ? 0 : search_next(&contest->search);
    show_progress(cell, contest, &attempt);
    return true;
}

static bool run_cell(struct sitting *sitting, size_t cell, const char *scratch, struct error *error)
{
    for (bool open = true; open;) {
        open = false;
        for (size_t i = 0; i < sitting->contests[cell].count; i++) {
            struct contest *contest = &sitting->contests[cell].items[i];
            if (contest->next_size && !take_turn(sitting, &CELLS[cell], contest, scratch, error))
                return false;
            open |= contest->next_size != 0;
        }
    }
    return true;
}

bool sitting_run(struct sitting *sitting, struct error *error)
{
    g_autoptr(GError) failure = NULL;
    g_autofree char *scratch = g_dir_make_tmp("dve-peers-XXXXXX", &failure);
    if (!scratch)
        return error_failed(error, "%s", failure->message);
    const nanos start = monotonic_now();
    bool done = true;
    for (size_t cell = 0; done && cell < CELL_COUNT; cell++)
        done = run_cell(sitting, cell, scratch, error);
    sitting->elapsed = monotonic_now() - start;
    tree_remove(scratch);
    return done;
}

void sitting_clear(struct sitting *sitting)
{
    for (size_t cell = 0; cell < CELL_COUNT; cell++) {
        for (size_t i = 0; i < sitting->contests[cell].count; i++)
            free(sitting->contests[cell].items[i].attempts.items);
        free(sitting->contests[cell].items);
    }
    json_decref(sitting->versions);
}
