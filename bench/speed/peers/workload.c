#include "bench/speed/peers/workload.h"

#include <inttypes.h>

#include "common/base/order.h"
#include "common/text/numbers.h"
#include "common/text/units.h"
#include "common/world/grid.h"

#define AOI 0.11

/* The chance that two uniform points of the unit square are within `radius`, for a radius up to 1. */
static double chance_within(double radius)
{
    return radius * radius * (M_PI - radius * 8 / 3 + radius * radius / 2);
}

double workload_world(const struct trial *trial)
{
    double low = 0, high = 1;
    for (int step = 0; step < 40; step++) {
        const double radius = (low + high) / 2;
        if (chance_within(radius) * (trial->avatars - 1) < trial->neighbours)
            low = radius;
        else
            high = radius;
    }
    return round(AOI / high * 1e4) / 1e4;
}

static uint32_t avatars_per_socket(const struct trial *trial)
{
    return trial->sockets ? (trial->avatars + trial->sockets - 1) / trial->sockets : 1;
}

char *workload_scenario_text(const struct trial *trial)
{
    return g_strdup_printf("avatars = %" PRIu32 "\nbots-per-socket = %" PRIu32 "\nseed = %" PRIu64 "\n"
                           "world = %s\naoi = %s\nmove-period = %s\nwarmup = %s\nduration = %s\n",
                           trial->avatars, avatars_per_socket(trial), trial->seed,
                           number_text(workload_world(trial)).text, number_text(AOI).text,
                           units_time_text(MOVE_PERIOD).text, units_time_text(TRIAL_WARMUP).text,
                           units_time_text(trial->duration).text);
}

static int ascending(const void *a, const void *b)
{
    const uint32_t left = *(const uint32_t *)a, right = *(const uint32_t *)b;
    return ORDER(left, right);
}

static void find_neighbours(struct workload *workload)
{
    struct schedule *schedule = &workload->schedule;
    g_autofree struct point *positions = g_new0(struct point, workload->avatars);
    struct grid *grid = grid_new(AOI);
    for (struct step join; schedule_next_first_join(schedule, &join);) {
        struct path *path = &schedule->bots.items[join.bot].path;
        positions[join.bot] = population_locate(schedule->population, path, 0).position;
        grid_put(grid, join.bot, positions[join.bot]);
    }
    ARRAY_RESERVE(workload->neighbours, 1);
    workload->starts = g_new0(size_t, workload->avatars + 1);
    for (uint32_t avatar = 0; avatar < workload->avatars; avatar++) {
        const struct found found = grid_search(grid, positions[avatar], AOI, avatar);
        for (size_t i = 0; i < found.count; i++)
            ARRAY_PUSH(workload->neighbours) = found.slots[i];
        qsort(workload->neighbours.items + workload->starts[avatar], found.count, sizeof(uint32_t),
              ascending);
        workload->starts[avatar + 1] = workload->neighbours.count;
    }
    grid_free(grid);
}

bool workload_init(struct workload *workload, const struct trial *trial, struct error *error)
{
    *workload = (struct workload){.avatars = trial->avatars, .avatars_per_socket = avatars_per_socket(trial)};
    workload->sockets = workload_socket(workload, trial->avatars - 1) + 1;
    g_autofree char *text = workload_scenario_text(trial);
    struct scenario *scenario = scenario_from_text(text, error);
    if (!scenario)
        return false;
    workload->window = scenario_window(scenario);
    const bool scheduled = schedule_init(&workload->schedule, scenario, 0, 1, error);
    scenario_free(scenario);
    if (scheduled)
        find_neighbours(workload);
    return scheduled;
}

void workload_clear(struct workload *workload)
{
    schedule_clear(&workload->schedule);
    free(workload->neighbours.items);
    g_free(workload->starts);
}
