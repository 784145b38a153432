#include "mainserver/core/stand_ins.h"

/* Of the avatars' time. A misplaced avatar has nearly all its traffic cross between servers, where a few
 * hundredths is usual, so even this share shows. */
#define MISPLACED_LIMIT 0.002

enum {
    FEWEST_CELLS = 1024,
};

/* The server that the planner last gave to an avatar in one square of the world. */
struct cell {
    uint64_t hash;
    uint32_t server;
};

struct stand_ins {
    struct cell *cells; /* by hash; a newer one replaces an older */
    size_t cell_count;
    double misplaced_seconds, avatar_seconds; /* summed over avatars, in the window */
};

void stand_ins_init(struct main_server *main)
{
    struct stand_ins *stand_ins = main->stand_ins = NEW(struct stand_ins);
    stand_ins->cell_count = MAX(FEWEST_CELLS, 2 * (size_t)main->scenario->avatars);
    stand_ins->cells = memory_new(stand_ins->cell_count, sizeof *stand_ins->cells);
}

void stand_ins_free(struct main_server *main)
{
    free(main->stand_ins->cells);
    free(main->stand_ins);
}

/* The world is cut into squares one radius wide. This hashes the one `across` and `up` from the point's own.
 */
static uint64_t cell_hash(const struct main_server *main, struct point point, int across, int up)
{
    const double aoi = main->scenario->aoi;
    const double place[2] = {floor(point.x / aoi) + across, floor(point.y / aoi) + up};
    uint64_t bits[2];
    memcpy(bits, place, sizeof bits);
    return rng_mix(rng_mix(bits[0] + RNG_INCREMENT) + bits[1]);
}

void stand_ins_note_place(struct main_server *main, const struct avatar *avatar)
{
    const uint64_t hash = cell_hash(main, avatar->position, 0, 0);
    if (avatar->planned_server != NO_SERVER)
        main->stand_ins->cells[hash % main->stand_ins->cell_count] =
            (struct cell){hash, avatar->planned_server};
}

static uint32_t neighbours_server(const struct main_server *main, struct point position)
{
    static const int STEPS[][2] = {{0, 0}, {1, 0},  {0, 1},   {-1, 0}, {0, -1},
                                   {1, 1}, {-1, 1}, {-1, -1}, {1, -1}};
    for (size_t i = 0; i < COUNT_OF(STEPS); i++) {
        const uint64_t hash = cell_hash(main, position, STEPS[i][0], STEPS[i][1]);
        const struct cell cell = main->stand_ins->cells[hash % main->stand_ins->cell_count];
        if (cell.hash == hash && server_is_active(main, cell.server) &&
            main->servers[cell.server].assigned < capacity_of(&main->scenario->capacity, cell.server))
            return cell.server;
    }
    return NO_SERVER;
}

static uint32_t emptiest_server(const struct main_server *main)
{
    uint32_t best = NO_SERVER;
    for (uint32_t id = 0; id < main->servers_end; id++)
        if (server_is_active(main, id) &&
            (best == NO_SERVER || main->servers[id].stays < main->servers[best].stays))
            best = id;
    return best;
}

bool stand_in_choose(struct main_server *main, struct avatar *avatar, uint64_t decision)
{
    const bool is_late = main->deciding && decision > main->decisions;
    const uint32_t guess = is_late ? neighbours_server(main, avatar->position) : NO_SERVER;
    stand_in_end(main, avatar);
    avatar->stand_in = (struct stand_in){guess != NO_SERVER ? guess : emptiest_server(main)};
    if (avatar->stand_in.server == NO_SERVER)
        return false;
    main_count(main, COUNT_STAND_INS, nanos_max(main->run_time, 0));
    avatar->stand_in.decision = is_late ? decision : 0;
    avatar->stand_in.since = main->run_time;
    return true;
}

void stand_in_end(struct main_server *main, struct avatar *avatar)
{
    struct stand_in *stand_in = &avatar->stand_in;
    const struct window window = main->core.measures.counters.window;
    const nanos time = nanos_min(main->run_time, window.end) - nanos_max(stand_in->since, window.start);
    if (stand_in->decision > main->decisions && stand_in->server != avatar->planned_server && time > 0)
        main->stand_ins->misplaced_seconds += nanos_to_seconds(time);
    stand_in->decision = 0;
}

void stand_ins_pass_time(struct main_server *main, nanos elapsed)
{
    if (window_holds(main->core.measures.counters.window, main->run_time))
        main->stand_ins->avatar_seconds += (double)slots_count(&main->slots) * nanos_to_seconds(elapsed);
}

void stand_ins_judge(struct main_server *main)
{
    const struct stand_ins *stand_ins = main->stand_ins;
    if (stand_ins->misplaced_seconds > MISPLACED_LIMIT * stand_ins->avatar_seconds)
        measures_add_problem(&main->core.measures, PROBLEM_STRATEGY,
                             "the strategy fell behind, so avatars spent %.1f%% of their time on a stand-in "
                             "server that it did not choose; give it a core of its own, or fewer joins",
                             100 * fmin(stand_ins->misplaced_seconds / stand_ins->avatar_seconds, 1));
}
