#include "client/bots/share.h"

#include <glib.h>

#include "common/scenario/classes.h"

static void replace_path(char **path, const char *replacement)
{
    if (!replacement)
        return;
    g_free(*path);
    *path = g_strdup(replacement);
}

struct scenario *share_scenario(const struct bots_settings *settings, const struct message *welcome,
                                struct error *error)
{
    g_autofree char *text = message_text(welcome);
    struct scenario *scenario = scenario_from_text(text, error);
    if (!scenario)
        return NULL;
    replace_path(&scenario->trace, settings->trace);
    replace_path(&scenario->stations, settings->stations);
    return scenario;
}

void share_init_tally(struct tally *tally, struct measures *measures, const struct scenario *scenario,
                      const struct schedule *schedule)
{
    tally_init(tally, measures, schedule->bots.count);
    for (uint32_t bot = 0; scenario->class_count && bot < schedule->bots.count; bot++) {
        const uint32_t avatar = schedule->bots.items[bot].avatar;
        tally_set_class(tally, bot, avatar_seat(scenario, avatar).class_index);
        tally_class(tally, bot)->avatars += scenario->trace || avatar < scenario->avatars;
    }
}

void share_add_crowd(struct uplink *uplink, struct population *population, nanos reached,
                     const struct message *message)
{
    g_autofree char *text = message_text(message);
    struct timed_action action;
    struct error error;
    if (!timed_action_parse(text, &action, &error)) {
        uplink_fail(uplink, &error);
        return;
    }
    if (action.time <= reached)
        measures_add_problem(&uplink->outbox.core->measures, PROBLEM_BOTS,
                             "the bots heard of a crowd action after its time");
    population_add_crowd(population, nanos_max(action.time, reached + 1), action.crowd);
}
