/* The events of the option `at`, from text and back. */
#include "common/scenario/scenario.h"

#include <glib.h>

#include "common/base/limits.h"
#include "common/scenario/options.h"
#include "common/text/numbers.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define AUTOMATIC ":auto"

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

static bool parse_crowd_key(const char *text, struct crowd *crowd, unsigned *given, struct error *error)
{
    static const char *const KEYS[] = {"share", "radius", "speed", "for"};
    g_auto(GStrv) halves = g_strsplit(text, "=", 2);
    if (g_strv_length(halves) < 2)
        return error_input(error, "'%s' is not of the form KEY=VALUE, as in crowd:0.5,0.5:share=10%%:for=30s",
                           text);
    const char *const *key = FIND_ROW(KEYS, "key", g_strstrip(halves[0]), error);
    if (!key)
        return false;
    if (*given >> (key - KEYS) & 1)
        return error_input(error, "%s is given twice", *key);
    *given |= 1U << (key - KEYS);
    const char *value = g_strstrip(halves[1]);
    bool is_sound;
    if (!strcmp(*key, "share"))
        is_sound = units_parse_share(value, &crowd->share, error);
    else if (!strcmp(*key, "for"))
        is_sound = units_parse_time(value, &crowd->length, error) &&
                   ((crowd->length > 0 && crowd->length <= LONGEST_RUN) ||
                    error_input(error, "must be above 0, and at most 366 days"));
    else
        is_sound = units_parse_number(value, SMALLEST_LENGTH, COORDINATE_LIMIT,
                                      strcmp(*key, "radius") ? &crowd->speed : &crowd->radius, error);
    return is_sound || error_context(error, "%s", *key);
}

static bool parse_crowd(const char *text, struct crowd *crowd, struct error *error)
{
    g_auto(GStrv) fields = g_strsplit(text, ":", 0);
    *crowd = (struct crowd){.share = 1};
    if (!units_parse_point(g_strstrip(fields[0]), &crowd->centre, error))
        return false;
    unsigned given = 0;
    for (GStrv field = fields + 1; *field; field++)
        if (!parse_crowd_key(*field, crowd, &given, error))
            return false;
    return true;
}

static void append_crowd(GString *text, const struct crowd *crowd)
{
    g_string_append_printf(text, ":%s", units_point_text(crowd->centre).text);
    if (crowd->share < 1)
        g_string_append_printf(text, ":share=%s", units_share_text(crowd->share).text);
    if (crowd->radius > 0)
        g_string_append_printf(text, ":radius=%s", number_text(crowd->radius).text);
    if (crowd->speed > 0)
        g_string_append_printf(text, ":speed=%s", number_text(crowd->speed).text);
    if (crowd->length)
        g_string_append_printf(text, ":for=%s", units_time_text(crowd->length).text);
}

static bool parse_operand(const char *text, struct timed_action *action, struct error *error)
{
    switch (action->action) {
    case ACTION_KILL:
    case ACTION_DRAIN:
        return parse_server(text, &action->server, error);
    case ACTION_CROWD:
        return parse_crowd(text, &action->crowd, error);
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
    action->is_automatic =
        g_regex_match_simple(":(add-server|drain:[^:]*)" AUTOMATIC "$", text, G_REGEX_RAW, 0);
    g_autofree char *event = g_strndup(text, strlen(text) - (action->is_automatic ? strlen(AUTOMATIC) : 0));
    g_auto(GStrv) fields = g_strsplit(event, ":", 3);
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
        append_crowd(text, &action->crowd);
    else if (action->action == ACTION_ALLOC)
        g_string_append_printf(text, ":%s", action->strategy);
    if (action->is_automatic)
        g_string_append(text, AUTOMATIC);
    return g_string_free(text, FALSE);
}

bool timed_action_blame(const struct timed_action *action, struct error *error)
{
    g_autofree char *text = timed_action_to_text(action);
    return error_context(error, "at %s", text);
}

uint32_t scenario_servers_planned(const struct scenario *scenario)
{
    uint32_t count = scenario->servers;
    for (size_t i = 0; i < scenario->action_count; i++)
        count += scenario->actions[i].action == ACTION_ADD_SERVER;
    return MAX(count, scenario->autoscale.most);
}

uint32_t scenario_servers_ever(const struct scenario *scenario)
{
    return scenario->autoscale.most ? SERVER_LIMIT : scenario_servers_planned(scenario);
}
