/* The events of the option `at`, from text and back. */
#include "common/scenario/scenario.h"

#include <glib.h>

#include "common/base/limits.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

static const struct verb {
    const char *name, *operand;
} VERBS[] = {
    [ACTION_KILL] = {"kill", ":s2"},       [ACTION_ADD_SERVER] = {"add-server", ""},
    [ACTION_DRAIN] = {"drain", ":s1"},     [ACTION_CROWD] = {"crowd", ":0.5,0.5"},
    [ACTION_ALLOC] = {"alloc", ":refine"},
};

bool timed_action_set_strategy(struct timed_action *action, const char *strategy, struct error *error)
{
    if (strlen(strategy) >= sizeof action->strategy)
        return error_input(error, "an event's strategy has at most %zu bytes, full paths included: %s",
                           sizeof action->strategy - 1, strategy);
    g_strlcpy(action->strategy, strategy, sizeof action->strategy);
    return true;
}

static bool parse_server(const char *text, uint32_t *server, struct error *error)
{
    uint64_t id;
    if (g_ascii_tolower(*text) != 's' || !units_parse_count(text + 1, 0, SERVER_LIMIT - 1, &id, error))
        return error_input(error, "'%s' is not a server id from s0 to s%d", text, SERVER_LIMIT - 1);
    *server = (uint32_t)id;
    return true;
}

static bool parse_operand(const char *text, struct timed_action *action, struct error *error)
{
    switch (action->action) {
    case ACTION_KILL:
    case ACTION_DRAIN:
        return parse_server(text, &action->server, error);
    case ACTION_CROWD:
        return units_parse_point(text, &action->point, error);
    case ACTION_ALLOC:
        return timed_action_set_strategy(action, text, error);
    case ACTION_ADD_SERVER:
        break;
    }
    return true;
}

bool timed_action_parse(const char *text, struct timed_action *action, struct error *error)
{
    *action = (struct timed_action){0};
    g_auto(GStrv) fields = g_strsplit(text, ":", 3);
    if (g_strv_length(fields) < 2)
        return error_input(error, "'%s' is not an event such as 10s:kill:s2 or 20s:add-server", text);
    if (!units_parse_time(g_strstrip(fields[0]), &action->time, error))
        return false;
    const struct verb *verb = FIND_ROW(VERBS, "event", g_strdelimit(g_strstrip(fields[1]), "_", '-'), error);
    if (!verb)
        return false;
    action->action = (enum action)(verb - VERBS);
    const char *operand = fields[2] ? g_strstrip(fields[2]) : "";
    if (!*operand != !*verb->operand)
        return error_input(error, "'%s' is not of the form %s:%s%s", text, fields[0], verb->name,
                           verb->operand);
    return parse_operand(operand, action, error);
}

char *timed_action_to_text(const struct timed_action *action)
{
    GString *text = g_string_new(units_time_text(action->time).text);
    g_string_append_printf(text, ":%s", VERBS[action->action].name);
    if (action->action == ACTION_KILL || action->action == ACTION_DRAIN)
        g_string_append_printf(text, ":s%u", action->server);
    else if (action->action == ACTION_CROWD)
        g_string_append_printf(text, ":%s", units_point_text(action->point).text);
    else if (action->action == ACTION_ALLOC)
        g_string_append_printf(text, ":%s", action->strategy);
    return g_string_free(text, FALSE);
}

bool timed_action_blame(const struct timed_action *action, struct error *error)
{
    g_autofree char *text = timed_action_to_text(action);
    return error_context(error, "at %s", text);
}
