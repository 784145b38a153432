/* How each type of option is read from text and written back. */
#include "common/scenario/options.h"

#include "common/scenario/paths.h"
#include "common/text/numbers.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define FIELD(type) (*(type *)(void *)((char *)scenario + option->offset))
#define PARSER(name) \
    static bool name(const struct scenario_option *option, const char *text, struct scenario *scenario, \
                     struct error *error)
#define FORMATTER(name) \
    static void name(const struct scenario_option *option, const struct scenario *scenario, GPtrArray *texts)

static void add_text(GPtrArray *texts, const char *text)
{
    g_ptr_array_add(texts, g_strdup(text));
}

PARSER(parse_count)
{
    uint64_t count;
    if (!units_parse_count(text, (uint64_t)option->min, (uint64_t)option->max, &count, error))
        return false;
    FIELD(uint32_t) = (uint32_t)count;
    return true;
}

FORMATTER(format_count)
{
    add_text(texts, number_text(FIELD(uint32_t)).text);
}

PARSER(parse_capacity)
{
    return capacities_parse(text, 1, &FIELD(struct capacities), error);
}

FORMATTER(format_capacity)
{
    g_ptr_array_add(texts, capacities_text(&FIELD(struct capacities)));
}

PARSER(parse_seed)
{
    return units_parse_count(text, 0, UINT64_MAX, &FIELD(uint64_t), error);
}

FORMATTER(format_seed)
{
    g_ptr_array_add(texts, g_strdup_printf("%" G_GUINT64_FORMAT, FIELD(uint64_t)));
}

PARSER(parse_bytes)
{
    uint64_t bytes;
    if (!units_parse_bytes(text, &bytes, error))
        return false;
    if (bytes < (uint64_t)option->min || bytes > (uint64_t)option->max)
        return error_input(error, "%s is not from %.0f to %.0f bytes", text, option->min, option->max);
    FIELD(uint32_t) = (uint32_t)bytes;
    return true;
}

FORMATTER(format_bytes)
{
    add_text(texts, units_bytes_text(FIELD(uint32_t)).text);
}

PARSER(parse_rate)
{
    return units_parse_rate(text, &FIELD(uint64_t), error);
}

FORMATTER(format_rate)
{
    if (FIELD(uint64_t))
        add_text(texts, units_rate_text(FIELD(uint64_t)).text);
}

/* For a count and a time that may be none, which is kept as 0. */
FORMATTER(format_count_if_any)
{
    if (FIELD(uint32_t))
        format_count(option, scenario, texts);
}

PARSER(parse_number)
{
    return units_parse_number(text, option->min, option->max, &FIELD(double), error);
}

FORMATTER(format_number)
{
    add_text(texts, number_text(FIELD(double)).text);
}

FORMATTER(format_number_if_any)
{
    if (FIELD(double) > 0)
        format_number(option, scenario, texts);
}

PARSER(parse_share)
{
    return units_parse_share(text, &FIELD(double), error);
}

FORMATTER(format_share)
{
    add_text(texts, units_share_text(FIELD(double)).text);
}

PARSER(parse_time)
{
    const nanos min = (nanos)option->min, max = (nanos)option->max;
    if (!units_parse_time(text, &FIELD(nanos), error))
        return false;
    if (FIELD(nanos) < min || FIELD(nanos) > max)
        return error_input(error, "%s is not from %s to %s", text, units_time_text(min).text,
                           units_time_text(max).text);
    return true;
}

FORMATTER(format_time)
{
    add_text(texts, units_time_text(FIELD(nanos)).text);
}

FORMATTER(format_time_if_any)
{
    if (FIELD(nanos))
        format_time(option, scenario, texts);
}

#define SPREAD(type) (*(type *)(void *)((char *)scenario + option->spread_offset))

/* The bottom and top of "A..B". Both are the same for a single value. */
static GStrv split_range(const char *text)
{
    const char *dots = strstr(text, "..");
    GStrv ends = g_new0(char *, 3);
    ends[0] = g_strstrip(dots ? g_strndup(text, (size_t)(dots - text)) : g_strdup(text));
    ends[1] = g_strstrip(g_strdup(dots ? dots + 2 : text));
    return ends;
}

static bool check_range(const char *text, GStrv ends, struct error *error)
{
    /* "1...5ms" could end in 5ms or in .5ms. */
    return !strstr(text, "..") || (*ends[0] && *ends[1] && !strstr(text, "...") && !strstr(ends[1], "..")) ||
           error_input(error, "'%s' is not a range of the form LOW..HIGH", text);
}

static bool refuse_falling_range(const char *text, struct error *error)
{
    return error_input(error, "the range %s must have its lower end first", text);
}

static void add_range(GPtrArray *texts, const char *bottom, const char *top)
{
    g_ptr_array_add(texts, strcmp(bottom, top) ? g_strconcat(bottom, "..", top, NULL) : g_strdup(top));
}

PARSER(parse_time_range)
{
    g_auto(GStrv) ends = split_range(text);
    if (!check_range(text, ends, error) || !parse_time(option, ends[0], scenario, error))
        return false;
    const nanos bottom = FIELD(nanos);
    if (!parse_time(option, ends[1], scenario, error))
        return false;
    SPREAD(nanos) = FIELD(nanos) - bottom;
    return FIELD(nanos) >= bottom || refuse_falling_range(text, error);
}

FORMATTER(format_time_range)
{
    add_range(texts, units_time_text(FIELD(nanos) - SPREAD(nanos)).text, units_time_text(FIELD(nanos)).text);
}

PARSER(parse_bytes_range)
{
    g_auto(GStrv) ends = split_range(text);
    if (!check_range(text, ends, error) || !parse_bytes(option, ends[0], scenario, error))
        return false;
    const uint32_t bottom = FIELD(uint32_t);
    if (!parse_bytes(option, ends[1], scenario, error))
        return false;
    SPREAD(uint32_t) = FIELD(uint32_t) - bottom;
    return FIELD(uint32_t) >= bottom || refuse_falling_range(text, error);
}

FORMATTER(format_bytes_range)
{
    add_range(texts, units_bytes_text(FIELD(uint32_t) - SPREAD(uint32_t)).text,
              units_bytes_text(FIELD(uint32_t)).text);
}

PARSER(parse_server_range)
{
    g_auto(GStrv) ends = split_range(text);
    uint64_t least, most;
    if (!strstr(text, ".."))
        return error_input(error, "'%s' is not a range of servers such as 2..8", text);
    if (!check_range(text, ends, error) || !units_parse_count(ends[0], 1, SERVER_LIMIT, &least, error) ||
        !units_parse_count(ends[1], 1, SERVER_LIMIT, &most, error))
        return false;
    FIELD(struct server_range) = (struct server_range){(uint32_t)least, (uint32_t)most};
    return most >= least || refuse_falling_range(text, error);
}

FORMATTER(format_server_range)
{
    const struct server_range range = FIELD(struct server_range);
    if (range.most)
        g_ptr_array_add(texts, g_strdup_printf("%u..%u", range.least, range.most));
}

PARSER(parse_auto_time)
{
    FIELD(nanos) = HOLD_AUTO;
    return !g_ascii_strcasecmp(text, "auto") || parse_time(option, text, scenario, error);
}

FORMATTER(format_auto_time)
{
    add_text(texts, FIELD(nanos) == HOLD_AUTO ? "auto" : units_time_text(FIELD(nanos)).text);
}

FORMATTER(format_tick)
{
    add_text(texts, FIELD(nanos) ? units_time_text(FIELD(nanos)).text : "auto");
}

PARSER(parse_trace_start)
{
    FIELD(nanos) = TRACE_START_PEAK;
    return !g_ascii_strcasecmp(text, "peak") || units_parse_instant(text, &FIELD(nanos), error);
}

static bool find_word(const char *const *words, const char *text, unsigned *index, struct error *error)
{
    const char *const *word =
        suggest_find_row(words, g_strv_length((char **)words), sizeof *words, "value", text, error);
    if (word)
        *index = (unsigned)(word - words);
    return word;
}

bool option_parse_switch(const char *text, bool *on, struct error *error)
{
    static const char *const WORDS[] = {"off", "on", "no", "yes", "false", "true", "0", "1", NULL};
    unsigned index;
    if (!find_word(WORDS, text, &index, error))
        return error_input(error, "'%s' is neither on nor off", text);
    *on = index % 2;
    return true;
}

PARSER(parse_switch)
{
    return option_parse_switch(text, &FIELD(bool), error);
}

FORMATTER(format_switch)
{
    add_text(texts, FIELD(bool) ? "on" : "off");
}

_Static_assert(sizeof(enum pacing) == sizeof(unsigned) && sizeof(enum transport) == sizeof(unsigned),
               "choices are stored as unsigned");

PARSER(parse_choice)
{
    return find_word(option->choices, text, &FIELD(unsigned), error);
}

FORMATTER(format_choice)
{
    add_text(texts, option->choices[FIELD(unsigned)]);
}

PARSER(parse_text)
{
    (void)error;
    g_free(FIELD(char *));
    FIELD(char *) = g_strdup(text);
    return true;
}

FORMATTER(format_text)
{
    add_text(texts, FIELD(char *) ? FIELD(char *) : "none");
}

FORMATTER(format_text_or_auto)
{
    add_text(texts, FIELD(char *) ? FIELD(char *) : "auto");
}

PARSER(parse_name)
{
    g_autofree char *lower = g_ascii_strdown(text, -1);
    return parse_text(option, lower, scenario, error);
}

PARSER(parse_name_or_plugin)
{
    return (path_names_plugin(text) ? parse_text : parse_name)(option, text, scenario, error);
}

static char *anchor_plugin(const struct scenario_option *option, const char *text, const char *folder,
                           struct error *error)
{
    (void)option, (void)error;
    return path_names_plugin(text) ? path_anchor(text, folder) : g_strdup(text);
}

static char *anchor_file(const struct scenario_option *option, const char *text, const char *folder,
                         struct error *error)
{
    unsigned index;
    if (option->choices && find_word(option->choices, text, &index, error))
        return g_strdup(option->choices[index]);
    g_autofree char *path = path_anchor(text, folder);
    const bool is_mistyped_name =
        option->choices && !strpbrk(text, "/.") && !g_file_test(path, G_FILE_TEST_EXISTS);
    return is_mistyped_name ? NULL : g_steal_pointer(&path);
}

static char *anchor_input(enum input_kind kind, const char *path, void *folder)
{
    (void)kind;
    return path_anchor(path, folder);
}

static char *anchor_strategy(const struct scenario_option *option, const char *text, const char *folder,
                             struct error *error)
{
    (void)option;
    return strategy_map_paths(text, anchor_input, (void *)folder, error);
}

PARSER(parse_address)
{
    const char *colon = strrchr(text, ':');
    uint64_t port;
    if (!colon || colon == text || !g_str_is_ascii(text) ||
        !units_parse_count(colon + 1, 0, UINT16_MAX, &port, error))
        return error_input(error, "'%s' is not an address and port such as 127.0.0.1:3000", text);
    return parse_text(option, text, scenario, error);
}

PARSER(parse_origin)
{
    struct point degrees;
    if (!units_parse_point(text, &degrees, error) || fabs(degrees.x) > 90 || fabs(degrees.y) > 180)
        return error_input(error, "'%s' is not a latitude and longitude in degrees, such as 36.6,-121.9",
                           text);
    return parse_text(option, units_point_text(degrees).text, scenario, error);
}

PARSER(parse_param)
{
    (void)option;
    g_auto(GStrv) halves = g_strsplit(text, "=", 2);
    if (!halves[0] || !halves[1] || !*g_strstrip(halves[0]))
        return error_input(error, "'%s' is not of the form NAME=VALUE", text);
    g_autofree char *start = g_strconcat(halves[0], "=", NULL);
    size_t at = 0;
    while (scenario->params[at] && !g_str_has_prefix(scenario->params[at], start))
        at++;
    if (!scenario->params[at]) {
        scenario->params = g_renew(char *, scenario->params, at + 2);
        scenario->params[at + 1] = NULL;
    }
    g_free(scenario->params[at]);
    scenario->params[at] = g_strconcat(start, g_strstrip(halves[1]), NULL);
    return true;
}

FORMATTER(format_params)
{
    (void)option;
    for (char **param = scenario->params; *param; param++)
        add_text(texts, *param);
}

PARSER(parse_action)
{
    (void)option;
    struct timed_action action;
    if (!timed_action_parse(text, &action, error))
        return false;
    scenario_add_action(scenario, &action);
    return true;
}

FORMATTER(format_actions)
{
    (void)option;
    for (size_t i = 0; i < scenario->action_count; i++)
        g_ptr_array_add(texts, timed_action_to_text(&scenario->actions[i]));
}

static char *anchor_action(const struct scenario_option *option, const char *text, const char *folder,
                           struct error *error)
{
    (void)option;
    struct timed_action action;
    if (!timed_action_parse(text, &action, error) ||
        !action_map_paths(&action, anchor_input, (void *)folder, error))
        return NULL;
    return timed_action_to_text(&action);
}

const struct option_type RATE_OPTION = {parse_rate, format_rate};
const struct option_type OPTIONAL_COUNT_OPTION = {parse_count, format_count_if_any};
const struct option_type OPTIONAL_TIME_OPTION = {parse_time, format_time_if_any};
const struct option_type OPTIONAL_NUMBER_OPTION = {parse_number, format_number_if_any};
const struct option_type TEXT_OPTION = {parse_text, format_text_or_auto};
const struct option_type COUNT_OPTION = {.parse = parse_count, .format = format_count};
const struct option_type CAPACITY_OPTION = {.parse = parse_capacity, .format = format_capacity};
const struct option_type SERVER_RANGE_OPTION = {.parse = parse_server_range, .format = format_server_range};
const struct option_type SEED_OPTION = {.parse = parse_seed, .format = format_seed};
const struct option_type BYTES_OPTION = {.parse = parse_bytes, .format = format_bytes};
const struct option_type NUMBER_OPTION = {.parse = parse_number, .format = format_number};
const struct option_type SHARE_OPTION = {.parse = parse_share, .format = format_share};
const struct option_type TIME_OPTION = {.parse = parse_time, .format = format_time};
const struct option_type TIME_RANGE_OPTION = {.parse = parse_time_range, .format = format_time_range};
const struct option_type BYTES_RANGE_OPTION = {.parse = parse_bytes_range, .format = format_bytes_range};
const struct option_type AUTO_TIME_OPTION = {.parse = parse_auto_time, .format = format_auto_time};
const struct option_type TICK_OPTION = {.parse = parse_time, .format = format_tick};
const struct option_type TRACE_START_OPTION = {.parse = parse_trace_start, .format = format_time};
const struct option_type SWITCH_OPTION = {parse_switch, format_switch, .is_switch = true};
const struct option_type CHOICE_OPTION = {.parse = parse_choice, .format = format_choice};
const struct option_type NAME_OPTION = {.parse = parse_name, .format = format_text};
const struct option_type PLUGIN_OPTION = {parse_name_or_plugin, format_text, .anchor = anchor_plugin};
const struct option_type FILE_OPTION = {parse_text, format_text, .anchor = anchor_file};
const struct option_type STRATEGY_OPTION = {parse_text, format_text, .anchor = anchor_strategy};
const struct option_type ADDRESS_OPTION = {.parse = parse_address, .format = format_text};
const struct option_type ORIGIN_OPTION = {.parse = parse_origin, .format = format_text};
const struct option_type PARAM_OPTION = {parse_param, format_params, .repeats = true};
const struct option_type ACTION_OPTION = {parse_action, format_actions, anchor_action, .repeats = true};
