#include "bench/offline/gen/generate.h"

#include "common/base/memory.h"
#include "common/base/order.h"
#include "common/movement/downsample.h"
#include "common/movement/population.h"

struct walker {
    struct path path;
    struct downsampler sampler;
    const struct visit *visit;
};

/* The avatars of one class that have moves still to make. */
struct lane {
    nanos period;
    ARRAY(struct walker) walkers;
};

struct generator {
    struct journal journal;
    event_sink *sink;
    void *context;
    struct error *error;
    bool has_failed;

    const struct scenario *scenario;
    const struct population *population;
    const struct visit *visits;
    size_t visit_count, joined;
    ARRAY(struct visit) leavers; /* by the time of leaving */
    size_t left;
    struct lane lanes[CLASS_LIMIT + 1]; /* by class */
};

static void emit(struct journal *journal, const struct event *event)
{
    struct generator *generator = CONTAINER_OF(journal, struct generator, journal);
    generator->has_failed =
        generator->has_failed || !generator->sink(generator->context, event, generator->error);
}

static bool is_one_instant(const struct visit *visit)
{
    return visit->leave == visit->join + 1;
}

static int compare_leaves(const void *first, const void *second)
{
    const struct visit *a = first, *b = second;
    return ORDER(a->leave, b->leave) ?: ORDER(a->avatar, b->avatar);
}

static void list_leavers(struct generator *generator)
{
    for (size_t i = 0; i < generator->visit_count; i++)
        if (generator->visits[i].leave != NEVER && !is_one_instant(&generator->visits[i]))
            ARRAY_PUSH(generator->leavers) = generator->visits[i];
    if (generator->leavers.count)
        qsort(generator->leavers.items, generator->leavers.count, sizeof(struct visit), compare_leaves);
}

static nanos next_join(const struct generator *generator)
{
    return generator->joined < generator->visit_count ? generator->visits[generator->joined].join : NEVER;
}

static nanos next_leave(const struct generator *generator)
{
    return generator->left < generator->leavers.count ? generator->leavers.items[generator->left].leave
                                                      : NEVER;
}

static void destroy(struct generator *generator, uint32_t avatar, nanos time)
{
    emit(&generator->journal, &(struct event){.time = time, .type = EVENT_CLIENT_DESTROY, .client = avatar});
}

static nanos move_after(const struct lane *lane, nanos time)
{
    return (time / lane->period + 1) * lane->period;
}

static void create_next(struct generator *generator)
{
    const struct visit *visit = &generator->visits[generator->joined];
    struct walker walker = {.sampler = downsample_start(visit->join), .visit = visit};
    population_start(generator->population, generator->joined++, &walker.path);
    const struct point position =
        population_locate(generator->population, &walker.path, visit->join).position;
    emit(&generator->journal,
         &(struct event){.time = visit->join,
                         .type = EVENT_CLIENT_CREATE,
                         .is_npc = !avatar_traits(generator->scenario, visit->avatar).sees,
                         .client = visit->avatar,
                         .position = position});
    struct lane *lane = &generator->lanes[walker.path.class_index];
    if (is_one_instant(visit))
        destroy(generator, visit->avatar, visit->join);
    else if (move_after(lane, visit->join) <= visit->leave)
        ARRAY_PUSH(lane->walkers) = walker;
}

/* An avatar also moves at the instant of its leaving, as a trace's clients do. */
static void move_all(struct generator *generator, struct lane *lane, nanos time)
{
    const struct scenario *scenario = generator->scenario;
    size_t kept = 0;
    for (size_t i = 0; i < lane->walkers.count; i++) {
        struct walker *walker = &lane->walkers.items[i];
        const struct visit *visit = walker->visit;
        const struct point position = population_locate(generator->population, &walker->path, time).position;
        downsample_update(&walker->sampler, &generator->journal, scenario, visit->avatar, time, position);
        if (time + lane->period > nanos_min(visit->leave, scenario->duration))
            downsample_flush(&walker->sampler, &generator->journal, visit->avatar);
        else if (kept++ != i)
            lane->walkers.items[kept - 1] = *walker;
    }
    lane->walkers.count = kept;
}

static void play(struct generator *generator)
{
    struct lane *const lanes = generator->lanes, *const end = lanes + generator->scenario->class_count + 1;
    for (nanos time = 0; time <= generator->scenario->duration && !generator->has_failed;) {
        for (struct lane *lane = lanes; lane < end; lane++)
            if (time % lane->period == 0)
                move_all(generator, lane, time);
        /* Leaves come first, since an id may be created again at once. */
        while (next_leave(generator) == time)
            destroy(generator, generator->leavers.items[generator->left++].avatar, time);
        while (next_join(generator) == time)
            create_next(generator);
        nanos next = nanos_min(next_leave(generator), next_join(generator));
        for (const struct lane *lane = lanes; lane < end; lane++)
            if (lane->walkers.count)
                next = nanos_min(next, move_after(lane, time));
        time = next;
    }
}

struct population *generate_population(const struct scenario *scenario, struct error *error)
{
    struct scenario with_last_instant = *scenario;
    with_last_instant.warmup = 0;
    with_last_instant.duration++;
    return population_new(&with_last_instant, error);
}

bool generate_state(const struct scenario *scenario, event_sink *sink, void *context, struct error *error)
{
    struct population *population = generate_population(scenario, error);
    if (!population)
        return false;
    struct generator generator = {.journal.event = emit,
                                  .sink = sink,
                                  .context = context,
                                  .error = error,
                                  .scenario = scenario,
                                  .population = population};
    generator.visits = population_visits(population, &generator.visit_count);
    for (uint32_t i = 0; i <= scenario->class_count; i++)
        generator.lanes[i].period = class_traits(scenario, i).move_period;
    list_leavers(&generator);
    play(&generator);
    free(generator.leavers.items);
    for (uint32_t i = 0; i <= scenario->class_count; i++)
        free(generator.lanes[i].walkers.items);
    population_free(population);
    return !generator.has_failed;
}
