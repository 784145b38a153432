#include "bench/engine/bots/engine_bots.h"

#include <inttypes.h>

#include "bench/engine/bots/avatars.h"
#include "client/bots/share.h"
#include "common/link/uplink.h"
#include "common/text/format.h"
#include "common/text/numbers.h"

#define DRIVER_PING_INTERVAL (10 * MILLISECOND)
#define HANG_TIME (5 * SECOND)
#define LINGER_TIME SECOND /* for the last moves to be seen */
#define EXIT_TIME SECOND   /* for the last lines, once the driver's input has ended */

enum {
    MOST_STEPS_IN_A_PASS = 4096,
    FIRST_JOINS_AT_ONCE = 64,
    BACKLOG_LIMIT = 16 << 20,
    /* A flood is more lines in a second than the first, with the second for each avatar and for each pair
     * of an observer and an avatar. */
    SPARE_LINES = 10000,
    FASTEST_UPDATES = 250,
};

enum phase {
    PHASE_CALLING,
    PHASE_AWAITING_READY,
    PHASE_JOINING,
    PHASE_PLAYING,
    PHASE_CLOSED, /* the driver's input has ended */
    PHASE_GONE,
};

struct engine_bots {
    struct core core;
    struct uplink uplink;
    struct bots_settings settings;
    struct engine_pipe *pipe;
    struct scenario *scenario; /* NULL until the welcome */
    struct engine_avatars avatars;
    GString *lines; /* of this pass */
    enum phase phase;
    bool said_done;
    nanos start_timeout;
    nanos deadline;        /* of the phase, on the core's clock */
    nanos reached;         /* the time of the last step taken */
    uint64_t pings, pongs; /* so far. Ping n is planned at n intervals */
    nanos answered;        /* the run time of the last pong */
    nanos flood_second;
    uint64_t lines_in_second;
};

static struct engine_bots *bots_of(struct core *core)
{
    return CONTAINER_OF(core, struct engine_bots, core);
}

G_GNUC_PRINTF(2, 3) static void fail(struct engine_bots *bots, const char *format, ...)
{
    if (bots->phase == PHASE_GONE)
        return;
    FORMAT_ARGUMENTS(format, reason);
    bots->phase = PHASE_GONE;
    bots->pipe->fail(bots->pipe, reason);
}

static bool set_up(struct engine_bots *bots, const struct message *welcome, nanos now, struct error *error)
{
    const struct scenario *scenario = bots->scenario = share_scenario(&bots->settings, welcome, error);
    if (!scenario || !engine_avatars_init(&bots->avatars, scenario, &bots->core, welcome->count,
                                          bots->settings.journal, error))
        return false;
    uplink_set_window(&bots->uplink, scenario_window(scenario));
    if (bots->phase == PHASE_GONE)
        return true;
    g_string_append_printf(
        bots->lines,
        "{\"op\":\"start\",\"avatars\":%u,\"aoi\":%s,\"move_period\":%s,\"view_margin\":%s,"
        "\"process\":%u,\"processes\":%u}\n",
        scenario->avatars, number_text(scenario->aoi).text, seconds_text(scenario->move_period).text,
        number_text(scenario->view_margin).text, welcome->id, welcome->count);
    bots->phase = PHASE_AWAITING_READY;
    bots->deadline = now + bots->start_timeout;
    return true;
}

static void told(struct uplink *uplink, const struct message *message, nanos now)
{
    struct engine_bots *bots = CONTAINER_OF(uplink, struct engine_bots, uplink);
    struct error error;
    if (message->type == RECORD_WELCOME && !bots->scenario && !set_up(bots, message, now, &error))
        uplink_fail(uplink, &error);
    else if (message->type == RECORD_CROWD)
        share_add_crowd(uplink, bots->avatars.schedule.population, bots->reached, message);
}

static nanos ping_time(uint64_t id)
{
    return (nanos)id * DRIVER_PING_INTERVAL;
}

/* A ping waits behind the moves before it, and its pong behind what the driver printed before that. So it is
 * as late as either. */
static bool take_pong(struct engine_bots *bots, uint64_t id, nanos run_time, struct error *error)
{
    struct measures *measures = &bots->core.measures;
    if (id != bots->pongs || id == bots->pings)
        return error_failed(error, "each ping is answered once, in turn, and the next is %" PRIu64,
                            bots->pongs);
    if (window_holds(measures->counters.window, ping_time(id)))
        histogram_add(&measures->timings[TIMING_SEND_LATENESS], run_time - ping_time(id));
    bots->pongs++;
    bots->answered = run_time;
    return true;
}

static bool take_line(struct engine_bots *bots, const struct engine_line *line, nanos now,
                      struct error *error)
{
    if (line->op == LINE_READY) {
        if (bots->phase != PHASE_AWAITING_READY)
            return error_failed(error, "it had said so already");
        bots->phase = PHASE_JOINING;
        return true;
    }
    if (bots->phase == PHASE_AWAITING_READY)
        return error_failed(error, "its first line must be {\"op\": \"ready\"}");
    if (line->op == LINE_PONG)
        return take_pong(bots, line->id, core_run_time(&bots->core, now), error);
    return engine_avatars_hear(&bots->avatars, line, now, error);
}

static bool check_pace(struct engine_bots *bots, nanos now, struct error *error)
{
    if (now / SECOND != bots->flood_second)
        bots->lines_in_second = 0;
    bots->flood_second = now / SECOND;
    const uint64_t rate = MAX(FASTEST_UPDATES, (uint64_t)(2 * SECOND / bots->scenario->move_period));
    const uint64_t limit = SPARE_LINES + rate * (bots->avatars.observing + 1) * bots->scenario->avatars;
    return ++bots->lines_in_second <= limit ||
           error_failed(error, "it is part of a flood of over %" PRIu64 " lines in a second", limit);
}

void engine_bots_hear(struct core *core, const char *text, size_t length, nanos now)
{
    struct engine_bots *bots = bots_of(core);
    if (bots->phase == PHASE_GONE)
        return;
    assert(bots->phase != PHASE_CALLING);
    /* After a stall, the lines that waited are read before anything else runs. */
    if (core->measures.started)
        stalls_note(&bots->avatars.tally.stalls, core_run_time(core, now));
    struct engine_line line;
    struct error error;
    if (check_pace(bots, now, &error) &&
        (!length || (engine_line_read(text, length, &line, &error) && take_line(bots, &line, now, &error))))
        return;
    g_autofree char *quoted = engine_line_quote(text, length);
    fail(bots, "the driver printed `%s`, but %s", quoted, error.message);
}

void engine_bots_lose(struct core *core, const char *how)
{
    struct engine_bots *bots = bots_of(core);
    if (bots->phase == PHASE_CLOSED)
        bots->phase = PHASE_GONE;
    fail(bots, "the driver %s", how);
}

static void make_first_joins(struct engine_bots *bots, nanos now)
{
    struct engine_avatars *avatars = &bots->avatars;
    struct step step;
    while (avatars->joining < FIRST_JOINS_AT_ONCE && schedule_next_first_join(&avatars->schedule, &step))
        engine_avatars_step(avatars, step, now, bots->lines);
    if (!avatars->joining) {
        bots->phase = PHASE_PLAYING;
        uplink_send(&bots->uplink, &(struct message){RECORD_JOINED_ALL});
    } else if (now >= bots->deadline) {
        fail(bots, "the driver had answered only %u joins with `joined` after %s s (--start-timeout)",
             avatars->present - avatars->joining, seconds_text(bots->start_timeout).text);
    }
}

/* Moves are left out while the driver is far behind, so that they cannot fill the memory. */
static void take_step(struct engine_bots *bots, struct step step, nanos now, bool is_swamped)
{
    const size_t before = bots->lines->len;
    engine_avatars_step(&bots->avatars, step, now, bots->lines);
    bots->reached = step.time;
    if (step.kind == STEP_MOVE && is_swamped)
        g_string_truncate(bots->lines, before);
    else if (step.kind == STEP_MOVE)
        tally_count(&bots->avatars.tally, step.bot, COUNT_MOVES_SENT, step.time, 1);
}

/* Writes the steps and pings that are due, in the order of their times. Returns the time of the next. */
static nanos follow_schedule(struct engine_bots *bots, nanos now)
{
    const nanos run_time = core_run_time(&bots->core, now), end = bots->uplink.run_end;
    const bool is_swamped = bots->pipe->backlog(bots->pipe) > BACKLOG_LIMIT;
    for (int steps = 0; steps < MOST_STEPS_IN_A_PASS; steps++) {
        const nanos ping = ping_time(bots->pings);
        struct step step;
        if (schedule_next(&bots->avatars.schedule, nanos_min(nanos_min(run_time, ping), end - 1), &step))
            take_step(bots, step, now, is_swamped);
        else if (ping - DRIVER_PING_INTERVAL >= end)
            return NEVER;
        else if (ping <= run_time)
            g_string_append_printf(bots->lines, "{\"op\":\"ping\",\"id\":%" PRIu64 "}\n", bots->pings++);
        else
            return step.time < end ? nanos_min(step.time, ping) : ping;
    }
    return run_time;
}

/* Returns the run time at which it has more to do. */
static nanos play(struct engine_bots *bots, nanos now)
{
    const nanos run_time = core_run_time(&bots->core, now), end = bots->uplink.run_end;
    struct stalls *stalls = &bots->avatars.tally.stalls;
    stalls_note(stalls, run_time);
    /* A pong may be waiting unread after a stall of our own. */
    if (stalls->due != NEVER && run_time - stalls->due > OWN_STALL)
        bots->answered = run_time;
    nanos next = follow_schedule(bots, now);
    const bool is_all_answered = next == NEVER && bots->pongs == bots->pings;
    if (run_time < end)
        next = nanos_min(next, observers_advance(&bots->avatars.observers, run_time));
    if (bots->pongs < bots->pings && run_time - bots->answered > HANG_TIME) {
        fail(bots,
             "the driver hung: it has not answered `{\"op\":\"ping\",\"id\":%" PRIu64 "}` in %g s; it must "
             "flush what it prints",
             bots->pongs, nanos_to_seconds(HANG_TIME));
    } else if (is_all_answered && run_time >= end + LINGER_TIME) {
        bots->phase = PHASE_CLOSED;
        bots->deadline = now + EXIT_TIME;
        bots->pipe->close(bots->pipe);
    }
    return stalls->due = nanos_min(next, run_time + DRIVER_PING_INTERVAL);
}

static nanos advance(struct core *core, nanos now, struct load load)
{
    (void)load;
    struct engine_bots *bots = bots_of(core);
    nanos next = NEVER;
    if (bots->phase == PHASE_AWAITING_READY && now >= bots->deadline)
        fail(bots,
             "the driver did not print {\"op\": \"ready\"} within %s s (--start-timeout); it must flush "
             "what it prints",
             seconds_text(bots->start_timeout).text);
    else if (bots->phase == PHASE_JOINING)
        make_first_joins(bots, now);
    else if (bots->phase == PHASE_PLAYING && core->measures.started)
        next = core->measures.zero + play(bots, now);
    else if (bots->phase == PHASE_CLOSED && now >= bots->deadline)
        bots->phase = PHASE_GONE;

    if (bots->lines->len && bots->phase != PHASE_GONE)
        bots->pipe->write(bots->pipe, bots->lines->str, bots->lines->len);
    g_string_truncate(bots->lines, 0);
    if (bots->phase == PHASE_GONE && !bots->said_done && core_run_time(core, now) >= bots->uplink.run_end) {
        bots->said_done = true;
        uplink_send(&bots->uplink, &(struct message){RECORD_DONE});
    }
    core->measures.gauges[GAUGE_AVATARS] = bots->avatars.present;
    return nanos_min(next, uplink_advance(&bots->uplink, now));
}

static void receive(struct core *core, const struct packet *packet, nanos now)
{
    uplink_receive(&bots_of(core)->uplink, packet, now);
}

static void closed(struct core *core, void *owner, const char *cause, nanos now)
{
    (void)owner;
    uplink_closed(&bots_of(core)->uplink, cause, now);
}

static void finish(struct core *core, nanos now)
{
    engine_avatars_finish(&bots_of(core)->avatars, now);
}

static void destroy(struct core *core)
{
    struct engine_bots *bots = bots_of(core);
    uplink_clear(&bots->uplink);
    engine_avatars_clear(&bots->avatars);
    scenario_free(bots->scenario);
    g_string_free(bots->lines, TRUE);
    measures_clear(&core->measures);
    free(bots);
}

struct core *engine_bots_new(const struct bots_settings *settings, nanos start_timeout,
                             struct engine_pipe *pipe, struct driver *driver)
{
    struct engine_bots *bots = NEW(struct engine_bots);
    core_init(&bots->core, ROLE_BOTS, (struct core_calls){receive, closed, advance, finish, destroy});
    uplink_init(&bots->uplink, &bots->core, driver, settings->main_address, &settings->secret, told);
    bots->settings = *settings;
    bots->pipe = pipe;
    bots->start_timeout = start_timeout;
    bots->lines = g_string_new("");
    bots->avatars.core = &bots->core;
    return &bots->core;
}
