#include "tests/support/staged_run.h"

#include "common/movement/population.h"
#include "common/part/layout.h"
#include "common/part/part.h"
#include "common/text/save.h"
#include "tests/support/testing.h"

enum {
    AVATARS = 6,
    LAST_SECOND = 11,
};

static struct error error;

struct staged_run *staged_run_new(const char *name, const char *settings)
{
    static const enum role ROLES[] = {ROLE_MAIN, ROLE_SERVER, ROLE_SERVER, ROLE_BOTS};
    struct staged_run *run = NEW(struct staged_run);
    run->name = name;
    for (int i = 0; i < STAGED_DAEMONS; i++) {
        struct staged_part *part = &run->parts[i];
        assert_true(
            files_open(&part->files, scratch_path(text_printf("%s.parts/%d", name, i)), false, &error));
        part->killed_at = NEVER;
        part->measures = (struct measures){
            .role = ROLES[i], .id = i == STAGED_S1, .run = g_str_hash(name), .started = true};
        part->measures.counters.window = (struct window){SECOND, LAST_SECOND * SECOND};
    }
    struct staged_part *main = &run->parts[STAGED_MAIN];
    main->measures.servers_seen = 2;
    main->measures.bots_seen = 1;
    const char *text = text_printf(
        "servers=2\navatars=6\nmovement=still\naoi=2\nwarmup=1s\nduration=10s\nmove-period=1s\n%s\n",
        settings);
    assert_true(text_save(main->files.folder, PART_SCENARIO, text, &error));
    return run;
}

static void put_event(struct staged_part *part, struct event event)
{
    if (event.time <= part->killed_at)
        files_put_event(&part->files, &event);
}

static void stage_move(struct staged_run *run, uint32_t avatar, uint32_t sequence, nanos time)
{
    struct staged_part *bots = &run->parts[STAGED_BOTS], *owner = &run->parts[STAGED_S0 + avatar % 2];
    put_event(owner, (struct event){time, EVENT_CLIENT_UPDATE, {{.client = avatar}}});
    counters_add(&bots->measures.counters, COUNT_MOVES_PLANNED, time, 1);
    counters_add(&owner->measures.counters, COUNT_MOVES_IN, time, 1);
    for (uint32_t other = 0; other < AVATARS; other++) {
        if (other == avatar)
            continue;
        struct counters *server = &run->parts[STAGED_S0 + other % 2].measures.counters;
        counters_add(server, COUNT_SERVER_DELIVERIES, time, 1);
        counters_add(server, COUNT_CROSS_DELIVERIES, time, other % 2 != avatar % 2);
        counters_add(&bots->measures.counters, COUNT_DELIVERIES, time, 1);
        counters_add(&bots->measures.counters, COUNT_ACKS, time, 1);
        files_put_delivery(&bots->files, (struct delivery){avatar, sequence, other});
    }
}

/* Avatar by avatar, so that the servers' logs are far from sorted. */
static void stage_world(struct staged_run *run)
{
    struct staged_part *main = &run->parts[STAGED_MAIN];
    struct scenario *scenario =
        scenario_from_text(file_text(text_printf("%s/" PART_SCENARIO, main->files.folder)), &error);
    if (!scenario)
        fail_msg("%s", error.message);
    struct population *population = population_new(scenario, &error);
    for (uint64_t server = 0; server < 2; server++)
        put_event(main, (struct event){0, EVENT_SERVER_CREATE, {{.server = server, .capacity = 4}}});
    for (uint32_t avatar = 0; avatar < AVATARS; avatar++) {
        put_event(main, (struct event){0, EVENT_CLIENT_CREATE, {{.client = avatar}}});
        put_event(main, (struct event){0, EVENT_ASSIGN, {{.client = avatar, .server = avatar % 2}}});
        for (uint32_t sequence = 0; sequence < LAST_SECOND; sequence++)
            stage_move(run, avatar, sequence, population_phase(population, avatar) + sequence * SECOND);
    }
    population_free(population);
    scenario_free(scenario);
}

/* A daemon takes a whole core in the warm-up, and then 10% but for one interval of 60%, at 6 s. */
static void stage_samples(struct staged_part *part)
{
    struct usage usage = {.rss_bytes = 1000000};
    part->measures.gauges[GAUGE_AVATARS] = part->measures.gauges[GAUGE_PEAK_AVATARS] = AVATARS / 2;
    for (nanos time = 0; time <= nanos_min(12 * SECOND, part->killed_at); time += SAMPLE_INTERVAL) {
        if (part->measures.role == ROLE_SERVER && time % (5 * SECOND) == 0)
            counters_add_periodic(&part->measures.counters, COUNT_SYNC_UPDATES, 5 * SECOND, time, 3);
        usage.cpu += (time <= SECOND ? 100 : time == 6 * SECOND ? 60 : 10) * MILLISECOND;
        const struct sample sample = sample_of(&part->measures, time, usage);
        files_put_sample(&part->files, &sample);
    }
}

void staged_run_finish(struct staged_run *run)
{
    stage_world(run);
    for (struct staged_part *part = run->parts; part < run->parts + STAGED_DAEMONS; part++) {
        stage_samples(part);
        assert_true(files_close(&part->files, &error));
        if (part->killed_at == NEVER)
            assert_true(files_save_report(&part->files, &part->measures, (struct usage){0}, NULL, &error));
        if (part->missing)
            assert_int_equal(shell("rm -r '%s'", part->files.folder).status, 0);
        measures_clear(&part->measures);
        g_free(part->files.folder);
    }
    free(run);
}
