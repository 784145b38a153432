#include "bench/engine/bots/avatars.h"

#include "bench/engine/bots/totals.h"
#include "client/bots/share.h"
#include "common/movement/downsample.h"
#include "common/scenario/classes.h"
#include "common/scenario/network.h"
#include "common/text/numbers.h"

/* Hosts' clocks differ a little, and an engine may round a time. */
#define TIME_SLACK (100 * MILLISECOND)

struct engine_avatar {
    bool has_joined, is_observing, has_traffic;
    uint32_t unconfirmed; /* joins */
    struct picture picture;
    struct downsampler log;
    struct visit_totals totals;
};

bool engine_avatars_init(struct engine_avatars *avatars, const struct scenario *scenario, struct core *core,
                         uint32_t shares, struct journal *journal, struct error *error)
{
    *avatars = (struct engine_avatars){scenario, core, journal};
    struct schedule *schedule = &avatars->schedule;
    if (!schedule_init(schedule, scenario, core->measures.id, shares, error))
        return false;
    size_t count = 0;
    const struct visit *visits = population_visits(schedule->population, &count);
    for (size_t i = 0; i < count; i++)
        idmap_put(&avatars->everyone, visits[i].avatar, 0);
    share_init_tally(&avatars->tally, &core->measures, scenario, schedule);
    meters_init(&avatars->meters, schedule->bots.count);
    observers_init(&avatars->observers, scenario, schedule->population, journal, &avatars->tally.stalls);
    avatars->all = memory_new(schedule->bots.count + 1, sizeof *avatars->all);
    return true;
}

void engine_avatars_clear(struct engine_avatars *avatars)
{
    for (size_t bot = 0; avatars->all && bot < avatars->schedule.bots.count; bot++)
        picture_clear(&avatars->all[bot].picture);
    free(avatars->all);
    idmap_clear(&avatars->everyone);
    observers_clear(&avatars->observers);
    meters_clear(&avatars->meters);
    tally_clear(&avatars->tally);
    schedule_clear(&avatars->schedule);
}

static nanos run_time_at(const struct engine_avatars *avatars, nanos now)
{
    return nanos_max(core_run_time(avatars->core, now), 0);
}

/* Of its latest visit. A report may follow the leave, so this waits for the next join or the end. */
static void settle_traffic(struct engine_avatars *avatars, uint32_t bot)
{
    const struct window window = avatars->core->measures.counters.window;
    struct engine_avatar *avatar = &avatars->all[bot];
    struct link_traffic *traffic = &avatars->meters.traffic[bot];
    avatar->has_traffic |= totals_add_to(&avatar->totals, window, &traffic->down, &traffic->up);
    meters_leave(&avatars->meters, bot, avatar->totals.visit.end, window);
}

static void join(struct engine_avatars *avatars, struct step step, struct point position, nanos now)
{
    struct engine_avatar *avatar = &avatars->all[step.bot];
    const uint32_t id = avatars->schedule.bots.items[step.bot].avatar;
    settle_traffic(avatars, step.bot);
    avatar->totals = totals_begin(step.time);
    avatar->log = downsample_start(step.time);
    avatar->has_joined = true;
    avatar->unconfirmed++;
    avatar->is_observing = avatar_observes(avatars->scenario, id);
    avatars->present++;
    avatars->joining++;
    avatars->observing += avatar->is_observing;
    if (avatar->is_observing)
        observers_join(&avatars->observers, id, &avatar->picture, step.time);
    /* On the core's clock, since the first joins come before there is a run time. */
    tally_begin_join(&avatars->tally, step.bot, step.time ? avatars->core->measures.zero + step.time : now);
    meters_join(&avatars->meters, step.bot, step.time);
    tally_count(&avatars->tally, step.bot, COUNT_JOINS, step.time, 1);
    avatars->journal->event(avatars->journal,
                            &(struct event){step.time, EVENT_CLIENT_CREATE,
                                            .is_npc = !avatar_traits(avatars->scenario, id).sees,
                                            .client = id, .position = position});
}

static void leave(struct engine_avatars *avatars, struct step step, nanos now)
{
    struct engine_avatar *avatar = &avatars->all[step.bot];
    const uint32_t id = avatars->schedule.bots.items[step.bot].avatar;
    downsample_flush(&avatar->log, avatars->journal, id);
    avatars->journal->event(avatars->journal, &(struct event){step.time, EVENT_CLIENT_DESTROY, .client = id});
    tally_count(&avatars->tally, step.bot, COUNT_LEAVES, step.time, 1);
    tally_drop_join(&avatars->tally, step.bot, now, LEAST_PATIENCE);
    observers_leave(&avatars->observers, id, run_time_at(avatars, now));
    picture_clear(&avatar->picture);
    avatars->present--;
    avatars->observing -= avatar->is_observing;
    avatar->is_observing = false;
    avatar->totals.visit.end = step.time;
}

void engine_avatars_step(struct engine_avatars *avatars, struct step step, nanos now, GString *lines)
{
    const struct scenario *scenario = avatars->scenario;
    struct bot *bot = &avatars->schedule.bots.items[step.bot];
    if (step.kind == STEP_LEAVE) {
        leave(avatars, step, now);
        g_string_append_printf(lines, "{\"op\":\"leave\",\"avatar\":%u}\n", bot->avatar);
        return;
    }
    struct engine_avatar *avatar = &avatars->all[step.bot];
    const struct dve_motion motion = population_locate(avatars->schedule.population, &bot->path, step.time);
    const struct point velocity = velocity_within_limits(motion.velocity);
    g_string_append_printf(
        lines, "{\"op\":\"%s\",\"avatar\":%u,\"time\":%s,\"x\":%s,\"y\":%s,\"vx\":%s,\"vy\":%s",
        step.kind == STEP_JOIN ? "join" : "move", bot->avatar, seconds_text(step.time).text,
        number_text(motion.position.x).text, number_text(motion.position.y).text,
        number_text(velocity.x).text, number_text(velocity.y).text);
    if (step.kind == STEP_JOIN) {
        join(avatars, step, motion.position, now);
        const struct traits traits = avatar_traits(scenario, bot->avatar);
        g_string_append_printf(lines, ",\"observe\":%s,\"class\":\"%s\",\"sees\":%s",
                               avatar->is_observing ? "true" : "false",
                               class_name(scenario, traits.class_index), traits.sees ? "true" : "false");
    } else {
        tally_count(&avatars->tally, step.bot, COUNT_MOVES_PLANNED, step.time, 1);
        downsample_update(&avatar->log, avatars->journal, scenario, bot->avatar, step.time, motion.position);
    }
    g_string_append(lines, "}\n");
}

static void see(struct engine_avatars *avatars, struct picture *picture, uint32_t observer, struct move other,
                nanos run_time)
{
    const bool is_timed = other.time != NEVER;
    if (!is_timed)
        other.time = run_time;
    const bool entered = picture_put(picture, &other);
    /* Its delay is unknown, and a move from before the window is not timed. */
    if (!is_timed)
        other.time = -1;
    observers_saw(&avatars->observers, observer, &other, entered, run_time);
}

bool engine_avatars_hear(struct engine_avatars *avatars, const struct engine_line *line, nanos now,
                         struct error *error)
{
    const uint32_t bot = idmap_get(&avatars->schedule.bot_of, line->avatar);
    if (bot == NO_SLOT || !avatars->all[bot].has_joined)
        return error_failed(error, "this driver was never told to join avatar %u", line->avatar);
    struct engine_avatar *avatar = &avatars->all[bot];
    const nanos run_time = run_time_at(avatars, now);
    if (line->op == LINE_JOINED) {
        if (!avatar->unconfirmed)
            return error_failed(error, "avatar %u had joined already", line->avatar);
        avatars->joining--;
        if (!--avatar->unconfirmed)
            tally_confirm_join(&avatars->tally, bot, now);
        return true;
    }
    if (line->op == LINE_BYTES) {
        struct totals_report report = {run_time};
        memcpy(report.totals, line->totals, sizeof report.totals);
        /* Until a new visit is confirmed, a report may still be of the last one. */
        return avatar->unconfirmed ||
               totals_take(&avatar->totals, avatars->core->measures.counters.window, report) ||
               error_failed(error, "its totals are below the last ones; they count from the join");
    }

    const uint32_t other = line->other.avatar;
    if (idmap_get(&avatars->everyone, other) == NO_SLOT)
        return error_failed(error, "the scenario has no avatar %u", other);
    if (line->op == LINE_SEE && line->other.time != NEVER && line->other.time > run_time + TIME_SLACK)
        return error_failed(error, "its \"time\" is in the future; it must be that of a move");
    /* Lines cross a leave on its way, and many engines show a client its own avatar. */
    if (!avatar->is_observing || other == line->avatar)
        return true;
    if (line->op == LINE_SEE)
        see(avatars, &avatar->picture, line->avatar, line->other, run_time);
    else if (picture_remove(&avatar->picture, other))
        observers_lost(&avatars->observers, line->avatar, other, run_time);
    return true;
}

void engine_avatars_finish(struct engine_avatars *avatars, nanos now)
{
    struct measures *measures = &avatars->core->measures;
    for (uint32_t bot = 0; avatars->all && bot < avatars->schedule.bots.count; bot++) {
        const uint32_t id = avatars->schedule.bots.items[bot].avatar;
        tally_drop_join(&avatars->tally, bot, now, LEAST_PATIENCE);
        downsample_flush(&avatars->all[bot].log, avatars->journal, id);
        settle_traffic(avatars, bot);
        if (!avatars->all[bot].has_traffic)
            continue;
        struct class_measures *class = tally_class(&avatars->tally, bot);
        if (class)
            meters_read(&avatars->meters, bot, measures->counters.window, &class->traffic);
        if (avatar_traits(avatars->scenario, id).sees)
            meters_read(&avatars->meters, bot, measures->counters.window, &measures->traffic);
    }
}
