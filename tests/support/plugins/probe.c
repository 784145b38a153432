/* One plug-in of each kind, which misbehaves as the param `fault` says. Its logic counts an avatar's moves in
 * its game state, and writes what it sees to the file that the param `notes` names. */
#include <dve/logic.h>
#include <dve/movement.h>
#include <dve/priority.h>
#include <dve/sync.h>
#include <math.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#ifndef VERSION
#define VERSION 1
#endif
#ifndef CHARGES
#define CHARGES true
#endif

static const struct dve_param PARAMS[] = {
    {"fault", "none"}, {"notes", "/dev/null"}, {"cost", "0"}, {"spin", "0"}, {0}};

struct probe {
    struct dve_sync sync;
    const struct dve_setup *setup;
    const char *fault;
    FILE *notes;
    int64_t cost, spin;
};

static bool has(const struct probe *probe, const char *fault)
{
    return !strcmp(probe->fault, fault);
}

static void *create(const struct dve_setup *setup)
{
    struct probe *probe = calloc(1, sizeof *probe);
    *probe = (struct probe){.setup = setup,
                            .fault = setup->text(setup, "fault"),
                            .cost = setup->duration(setup, "cost"),
                            .spin = setup->duration(setup, "spin")};
    if (has(probe, "refuse"))
        setup->fail(setup, "not in this world");
    return probe;
}

static void misbehave(const struct probe *probe)
{
    if (has(probe, "crash"))
        raise(SIGSEGV);
    if (has(probe, "give-up"))
        probe->setup->fail(probe->setup, "gave up at %d", 7);
}

static struct dve_sync *create_sync(struct dve_sync_host *host)
{
    struct probe *probe = create(host->setup);
    probe->sync.host = host;
    return &probe->sync;
}

static void route(struct dve_sync *sync, const struct dve_update *move, struct dve_route *wanted)
{
    const struct probe *probe = (struct probe *)sync;
    misbehave(probe);
    if (has(probe, "stranger"))
        dve_route_add(wanted, 99);
    if (has(probe, "kind"))
        dve_broadcast(sync, 3, move);
    for (size_t i = 0; i < sync->host->peers.count; i++)
        dve_route_add(wanted, sync->host->peers.items[i]);
}

static int64_t advance(struct dve_sync *sync)
{
    return has((struct probe *)sync, "stuck") ? 0 : DVE_NEVER;
}

const struct dve_technique dve_sync_plugin = {
    VERSION, "probe", .params = PARAMS, .create = create_sync, .route = route, .advance = advance};

static void rank(const struct dve_viewer *viewer, const struct dve_candidate *candidates, size_t count,
                 float *priorities)
{
    misbehave(viewer->state);
    for (size_t i = 0; i < count; i++)
        priorities[i] = candidates[i].unsent + viewer->period;
}

const struct dve_priority dve_priority_plugin = {VERSION, "probe", .params = PARAMS, .create = create,
                                                 .rank = rank};

static void *create_movement(const struct dve_setup *setup, const struct dve_terrain *terrain)
{
    (void)terrain;
    return create(setup);
}

static void start(const struct dve_terrain *terrain, struct dve_path *path, dve_point from, int64_t time)
{
    static uint64_t global_stream;
    (void)time;
    path->numbers[0] = has(terrain->shared, "global") ? dve_random(&global_stream) : from.x;
    path->numbers[1] = from.y;
}

/* At rest, but for its faults. */
static struct dve_motion locate(const struct dve_terrain *terrain, struct dve_path *path, int64_t time)
{
    const struct probe *probe = terrain->shared;
    const bool is_late = time > 900000000;
    if (has(probe, "history"))
        path->numbers[0] *= 1 - 1e-2 * (double)(time - path->integers[2]) / 1e9 * dve_random(&path->random);
    path->integers[2] = time;
    struct dve_motion motion = {{path->numbers[0], path->numbers[1]}};
    if ((has(probe, "nan") && is_late) || (has(probe, "rare-nan") && time == 500000000))
        motion.position.y = NAN;
    if (has(probe, "jump") && is_late)
        motion.position.x /= 2;
    if (has(probe, "outside"))
        motion.position.x += 1;
    if (has(probe, "fast"))
        motion.velocity.x = 2 * terrain->speed;
    return motion;
}

const struct dve_movement dve_movement_plugin = {
    VERSION,        "probe",         .params = PARAMS, .speed = 0.01, .create = create_movement,
    .start = start, .locate = locate};

static void *create_logic(const struct dve_setup *setup, int64_t *period)
{
    struct probe *probe = create(setup);
    *period = 250000000;
    probe->notes = fopen(setup->text(setup, "notes"), "ae");
    if (probe->notes)
        setvbuf(probe->notes, NULL, _IOLBF, BUFSIZ);
    else
        setup->fail(setup, "cannot open its notes");
    return probe;
}

static void destroy_logic(void *self)
{
    struct probe *probe = self;
    if (probe->notes)
        fclose(probe->notes);
    free(probe);
}

static int64_t cpu_time(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec * 1000000000 + now.tv_nsec;
}

static void move(void *self, struct dve_game *game, const struct dve_actor *mover, const void *input,
                 size_t input_size)
{
    const struct probe *probe = self;
    (void)input;
    misbehave(probe);
    const struct dve_actor *near;
    const size_t count = game->neighbours(game, mover, probe->setup->radius, &near);
    const uint32_t moves = 1 + (mover->state_size ? *(const uint32_t *)mover->state : 0);
    game->set_state(game, mover, &moves, has(probe, "huge") ? DVE_STATE_LIMIT + 1 : sizeof moves);
    for (size_t i = 0; has(probe, "theft") && i < count; i++)
        game->set_state(game, &near[i], &moves, sizeof moves);
    fprintf(probe->notes, "move %u %u %u %zu %zu\n", game->server, mover->avatar, moves, count, input_size);
    game->charge(game, probe->cost);
    for (const int64_t end = probe->spin ? cpu_time() + probe->spin : 0; end && cpu_time() < end;)
        continue;
}

static void tick(void *self, struct dve_game *game, const struct dve_actor *own, size_t count)
{
    for (size_t i = 0; i < count; i++)
        fprintf(((struct probe *)self)->notes, "tick %u %u 0 0 0\n", game->server, own[i].avatar);
}

const struct dve_logic dve_logic_plugin = {VERSION,
                                           "probe",
                                           .params = PARAMS,
                                           .sets_state = true,
                                           .charges = CHARGES,
                                           .create = create_logic,
                                           .destroy = destroy_logic,
                                           .move = move,
                                           .tick = tick};
