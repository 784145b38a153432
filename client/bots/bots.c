#include "client/bots/bots.h"

#include <glib.h>

#include "client/bots/meters.h"
#include "client/bots/observers.h"
#include "client/bots/schedule.h"
#include "client/bots/share.h"
#include "client/bots/tally.h"
#include "common/movement/downsample.h"
#include "common/scenario/network.h"

#define DRAIN_TIME (2 * SECOND)

enum {
    /* Bots that have fallen behind catch up in batches, and read their sockets in between. */
    MOST_STEPS_IN_A_PASS = 4096,
    BUSY_AVATARS = 1000, /* in one process */
    SPARE_DESCRIPTORS = 32,
};

/* A bot that has left for good, and whose last moves may still be waiting for ACKs. */
struct departure {
    uint32_t bot, tickets_end;
};

struct bots {
    struct client client;
    struct bots_settings settings;
    struct scenario *scenario; /* NULL until the welcome */
    struct schedule schedule;
    struct tally tally;
    struct recent *recent; /* NULL unless the run is watched */
    struct meters meters;
    struct observers observers;
    ARRAY(struct downsampler) logs; /* by bot */
    GQueue departures;
    nanos reached; /* the time of the last step taken */
    bool done;
};

static void take_step(struct bots *bots, struct step step, nanos run_time)
{
    static const uint8_t PAYLOAD[MOVE_PAYLOAD_LIMIT];
    struct measures *measures = &bots->client.core.measures;
    struct bot *bot = &bots->schedule.bots.items[step.bot];
    struct downsampler *log = &bots->logs.items[step.bot];
    if (step.kind == STEP_LEAVE) {
        downsample_flush(log, bots->settings.journal, bot->avatar);
        tally_drop_join(&bots->tally, step.bot, step.time, bots->client.rules.patience);
        observers_leave(&bots->observers, bot->avatar, run_time);
        meters_leave(&bots->meters, step.bot, step.time, measures->counters.window);
        client_leave(&bots->client, bot->slot, step.time);
        const struct departure departure = {step.bot, bots->client.pending.next};
        if (step.for_good)
            g_queue_push_tail(&bots->departures, g_memdup2(&departure, sizeof departure));
        return;
    }
    const struct dve_motion motion = population_locate(bots->schedule.population, &bot->path, step.time);
    if (step.kind == STEP_JOIN) {
        *log = downsample_start(step.time);
        tally_begin_join(&bots->tally, step.bot, step.time);
        meters_join(&bots->meters, step.bot, step.time);
        bot->slot = client_join(&bots->client, bot->avatar, step.bot, step.time, motion.position);
        if (!avatar_traits(bots->scenario, bot->avatar).sees)
            client_blind(&bots->client, bot->slot);
        if (avatar_observes(bots->scenario, bot->avatar)) {
            client_observe(&bots->client, bot->slot);
            observers_join(&bots->observers, bot->avatar, client_picture(&bots->client, bot->slot),
                           step.time);
        }
        return;
    }
    __builtin_prefetch(&bots->tally.current.items[step.bot]);
    tally_count(&bots->tally, step.bot, COUNT_MOVES_PLANNED, step.time, 1);
    if (window_holds(measures->counters.window, step.time))
        histogram_add(&measures->timings[TIMING_SEND_LATENESS], run_time - step.time);
    client_move(&bots->client, bot->slot,
                &(struct move){bot->avatar,
                               step.sequence,
                               step.time,
                               motion.position,
                               velocity_within_limits(motion.velocity),
                               {PAYLOAD, bot->move_bytes}});
    /* Logged here, so that the state log has the move whatever the network and the servers make of it. */
    downsample_update(log, bots->settings.journal, bots->scenario, bot->avatar, step.time, motion.position);
}

static bool check_sockets(const struct bots *bots, uint32_t shares, struct error *error)
{
    const struct scenario *scenario = bots->scenario;
    const uint64_t limit = bots->settings.socket_limit;
    const uint64_t needed =
        scenario->avatars / shares / scenario->bots_per_socket + scenario->servers + SPARE_DESCRIPTORS;
    return !limit || needed <= limit ||
           error_failed(
               error,
               "the bots need %ju file descriptors, and the limit is %ju: raise it (`ulimit -Hn`), use "
               "--bots-per-socket, or run more bots processes",
               (uintmax_t)needed, (uintmax_t)limit);
}

/* Waking for each packet is most of what busy bots cost, and it costs the server too. A snapshot waits half
 * its period on average, so looking every 128th of that period adds under a hundredth to a response. */
static nanos input_interval_of(const struct scenario *scenario, uint32_t processes)
{
    if (scenario->replication == REPLICATION_FORWARD)
        return input_interval_for(scenario->hold);
    const bool is_busy = scenario->avatars / processes >= BUSY_AVATARS;
    return is_busy ? input_interval_for(scenario->snapshot_period / 2) : 0;
}

static bool set_up(struct bots *bots, const struct message *welcome, struct error *error)
{
    struct scenario *scenario = bots->scenario = share_scenario(&bots->settings, welcome, error);
    if (!scenario)
        return false;
    if (!check_sockets(bots, welcome->count, error) ||
        !schedule_init(&bots->schedule, scenario, welcome->id, welcome->count, error))
        return false;
    share_init_tally(&bots->tally, &bots->client.core.measures, scenario, &bots->schedule);
    observers_init(&bots->observers, scenario, bots->schedule.population, bots->settings.journal,
                   &bots->tally.stalls);
    ARRAY_COVER(bots->logs, bots->schedule.bots.count);
    bots->client.core.input_interval = input_interval_of(scenario, welcome->count);
    bots->client.avatars_per_link = scenario->bots_per_socket;
    if (scenario->bots_per_socket == 1)
        meters_init(&bots->meters, bots->schedule.bots.count);
    bots->client.traffic = bots->meters.traffic;
    uplink_set_window(&bots->client.uplink, scenario_window(scenario));
    struct step step;
    while (schedule_next_first_join(&bots->schedule, &step))
        take_step(bots, step, 0);
    /* The moves that an overloaded server sheds wait out their patience, which must not make the bots late.
     */
    const size_t avatars =
        scenario->ramp ? scenario->avatars / welcome->count : slots_count(&bots->client.slots);
    tickets_expect(&bots->client.pending, avatars, scenario_extremes(scenario).mean_period,
                   bots->client.rules.patience);
    uplink_send(&bots->client.uplink, &(struct message){RECORD_JOINED_ALL});
    return true;
}

static void told(struct client *client, const struct message *message, nanos now)
{
    (void)now;
    struct bots *bots = (struct bots *)client;
    struct error error;
    if (message->type == RECORD_WELCOME && !bots->scenario && !set_up(bots, message, &error)) {
        uplink_fail(&client->uplink, &error);
    } else if (message->type == RECORD_REFUSED) {
        error_set(&error, STATUS_FAILED, "avatar c%u was refused: %.*s", message->avatar,
                  (int)message->text.size, (const char *)message->text.data);
        uplink_fail(&client->uplink, &error);
    } else if (message->type == RECORD_CROWD) {
        share_add_crowd(&client->uplink, bots->schedule.population, bots->reached, message);
    }
}

static __attribute__((noinline)) void journal_deliveries(const struct bots *bots, const struct move *move,
                                                         const struct id_list *recipients)
{
    struct journal *journal = bots->settings.journal;
    struct cursor cursor = id_list_cursor(*recipients);
    for (uint32_t i = 0; i < recipients->count; i++)
        journal->delivery(journal, (struct delivery){move->avatar, move->sequence, cursor_u32(&cursor)});
}

static __attribute__((noinline)) void count_by_class(const struct bots *bots,
                                                     const struct id_list *recipients)
{
    struct cursor cursor = id_list_cursor(*recipients);
    for (uint32_t i = 0; i < recipients->count; i++) {
        const uint32_t bot = idmap_get(&bots->schedule.bot_of, cursor_u32(&cursor));
        if (bot != NO_SLOT)
            tally_class(&bots->tally, bot)->counters.measured[COUNT_DELIVERIES]++;
    }
}

static void delivered(struct client *client, const struct move *move, const struct id_list *recipients,
                      nanos now)
{
    (void)now;
    const struct bots *bots = (struct bots *)client;
    struct counters *counters = &client->core.measures.counters;
    counters_add(counters, COUNT_DELIVERIES, move->time, recipients->count);
    if (!window_holds(counters->window, move->time))
        return;
    if (bots->scenario->class_count)
        count_by_class(bots, recipients);
    if (move_is_scored(bots->scenario->seed, bots->scenario->score, move->avatar, move->sequence))
        journal_deliveries(bots, move, recipients);
}

static void saw(struct client *client, uint32_t tag, const struct move *move, bool entered, nanos now)
{
    struct bots *bots = (struct bots *)client;
    const nanos run_time = core_run_time(&client->core, now);
    /* After a stall, the updates that waited are read before anything else runs. */
    if (client->core.measures.started)
        stalls_note(&bots->tally.stalls, run_time);
    observers_saw(&bots->observers, bots->schedule.bots.items[tag].avatar, move, entered, run_time);
    core_count(&client->core, COUNT_VIEW_ENTERS, now, entered);
}

static void lost(struct client *client, uint32_t tag, uint32_t neighbour, nanos now)
{
    struct bots *bots = (struct bots *)client;
    observers_lost(&bots->observers, bots->schedule.bots.items[tag].avatar, neighbour,
                   core_run_time(&client->core, now));
    core_count(&client->core, COUNT_VIEW_LEAVES, now, 1);
}

static nanos lifetime(struct client *client, uint32_t neighbour)
{
    return picture_lifetime(avatar_traits(((struct bots *)client)->scenario, neighbour).move_period);
}

static void settled(struct client *client, const struct move_result *result)
{
    struct bots *bots = (struct bots *)client;
    if (!tally_add(&bots->tally, result) || !bots->recent)
        return;
    const nanos period = bots->schedule.lanes.items[bots->schedule.bots.items[result->tag].lane].period;
    recent_trips_add(recent_of(bots->recent, result->server), result->mean_round_trip,
                     nanos_to_seconds(period) * tally_weight(&bots->tally, result));
}

static void attached(struct client *client, uint32_t bot, nanos now)
{
    tally_confirm_join(&((struct bots *)client)->tally, bot, core_run_time(&client->core, now));
}

/* Each returns the run time at which it has more to do. */
static nanos follow_schedule(struct bots *bots, nanos run_time)
{
    const nanos until = nanos_min(run_time, bots->client.uplink.run_end - 1);
    struct step step;
    for (int steps = 0; steps < MOST_STEPS_IN_A_PASS; steps++) {
        if (!schedule_next(&bots->schedule, until, &step))
            return step.time;
        take_step(bots, step, run_time);
        bots->reached = step.time;
    }
    return until;
}

static nanos drain(struct bots *bots, nanos run_time)
{
    const nanos end = bots->client.uplink.run_end;
    const nanos give_up = end + DRAIN_TIME + bots->client.rules.patience - LEAST_PATIENCE;
    if (run_time < end)
        return end;
    if (run_time < give_up && !tickets_are_empty(&bots->client.pending))
        return nanos_min(give_up, run_time + 10 * MILLISECOND);
    bots->done = true;
    uplink_send(&bots->client.uplink, &(struct message){RECORD_DONE});
    return give_up;
}

/* Takes and returns times on the driver's clock. */
static nanos observe(struct bots *bots, nanos now)
{
    const nanos expiry = client_expire_neighbours(&bots->client, now), zero = bots->client.core.measures.zero;
    const nanos instant = observers_advance(&bots->observers, now - zero);
    return instant == NEVER ? expiry : nanos_min(expiry, zero + instant);
}

static void retire_departed(struct bots *bots)
{
    const struct departure *departure;
    while ((departure = g_queue_peek_head(&bots->departures)) &&
           (int32_t)(tickets_oldest(&bots->client.pending) - departure->tickets_end) >= 0) {
        tally_retire(&bots->tally, departure->bot);
        g_free(g_queue_pop_head(&bots->departures));
    }
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    struct bots *bots = (struct bots *)core;
    nanos next = NEVER;
    retire_departed(bots);
    if (core->measures.started && !bots->done) {
        stalls_note(&bots->tally.stalls, core_run_time(core, now));
        next = follow_schedule(bots, core_run_time(core, now));
        if (next >= bots->client.uplink.run_end)
            next = drain(bots, core_run_time(core, now));
        next += core->measures.zero;
        if (core_run_time(core, now) < bots->client.uplink.run_end)
            next = nanos_min(next, observe(bots, now));
    }
    core->measures.gauges[GAUGE_AVATARS] = (int64_t)slots_count(&bots->client.slots);
    next = nanos_min(next, client_advance(core, now, load));
    if (core->measures.started)
        bots->tally.stalls.due = next == NEVER ? NEVER : core_run_time(core, next);
    return next;
}

static void read_meter(struct bots *bots, uint32_t bot)
{
    struct measures *measures = &bots->client.core.measures;
    struct class_measures *class = tally_class(&bots->tally, bot);
    if (class)
        meters_read(&bots->meters, bot, measures->counters.window, &class->traffic);
    if (!class || avatar_traits(bots->scenario, bots->schedule.bots.items[bot].avatar).sees)
        meters_read(&bots->meters, bot, measures->counters.window, &measures->traffic);
}

static void finish(struct core *core, nanos now)
{
    struct bots *bots = (struct bots *)core;
    client_finish(core, now);
    tally_finish(&bots->tally);
    for (uint32_t bot = 0; bot < bots->schedule.bots.count; bot++) {
        read_meter(bots, bot);
        tally_drop_join(&bots->tally, bot, core_run_time(core, now), bots->client.rules.patience);
        downsample_flush(&bots->logs.items[bot], bots->settings.journal,
                         bots->schedule.bots.items[bot].avatar);
    }
}

static void destroy(struct core *core)
{
    struct bots *bots = (struct bots *)core;
    client_clear(&bots->client);
    schedule_clear(&bots->schedule);
    observers_clear(&bots->observers);
    tally_clear(&bots->tally);
    meters_clear(&bots->meters);
    free(bots->logs.items);
    g_queue_clear_full(&bots->departures, g_free);
    scenario_free(bots->scenario);
    free(bots);
}

struct core *bots_new(const struct bots_settings *settings, struct driver *driver)
{
    struct bots *bots = NEW(struct bots);
    struct core *core = &bots->client.core;
    bots->settings = *settings;
    client_init(&bots->client, ROLE_BOTS,
                (struct client_handlers){told, delivered, settled, attached, .saw = saw, .lost = lost,
                                         .lifetime = lifetime},
                driver, settings->main_address, &settings->secret);
    core->calls.advance = advance;
    core->calls.finish = finish;
    core->calls.destroy = destroy;
    return core;
}

void bots_watch(struct core *core, struct recent *recent)
{
    ((struct bots *)core)->recent = recent;
}
