#include "bench/offline/import/headings.h"

#include <glib.h>

#include "common/base/memory.h"
#include "common/text/cells.h"

#define WHO \
    "(player|avatar|client|user|char|character|entity|agent|node|person|ped|pedestrian|vehicle|track|" \
    "object|" \
    "actor|unit|bot)"
#define PLACE "(pos|position|loc|location|coord|coords|coordinate|world|center|centre|p)"
#define AXIS(letter) "(" WHO "?" PLACE "{0,2}" letter PLACE "?)"
#define DEGREES(name) "(gps|" PLACE ")?(" name ")(deg|degrees|dd|e[5-7])?"
#define LABEL "(id|name|no|index)?"

enum {
    DEGREES_RANK = 1,
    FRAMES_RANK = 2,
};

/* Each pattern must match a whole name, in lower case and with only its letters and digits. */
static const struct {
    enum role role;
    int rank;
    const char *pattern;
} PATTERNS[] = {
    {ROLE_TIME, 0, "t|ts|time|timestamp|datetime"},
    {ROLE_TIME, 1,
     "(sim|simulation|game|server|event|sample|log|unix|epoch|utc|iso|elapsed|global|timestep)(time|"
     "timestamp|ts)|"
     "epoch|"
     "elapsed|when|(created|recorded|logged)at|s|secs?|seconds|ms|millis|milliseconds"},
    {ROLE_TIME, FRAMES_RANK,
     "(sim|game|server|time)?(frame|tick|step)(s|id|no|nr|num|number|index|idx|count)?"},
    {ROLE_ID, 0, WHO "(id|guid|uuid)"},
    {ROLE_ID, 1, "id|uid|guid|uuid|traj(ectory)?id|" WHO},
    {ROLE_ID, 2, WHO "?name|nick|nickname|pid|participant(id)?|steamid|account(id)?"},
    {ROLE_X, 0, AXIS("x") "|easting"},
    {ROLE_Y, 0, AXIS("y") "|northing"},
    {ROLE_X, DEGREES_RANK, DEGREES("lon|lng|long|longitude")},
    {ROLE_Y, DEGREES_RANK, DEGREES("lat|latitude")},
    {ROLE_Z, 0, AXIS("z")},
    {ROLE_DATE, 0, "date"},
    {ROLE_EVENT, 0, "(event|action)(type|name|kind)?"},
    {ROLE_EVENT, 1, "type|kind|status|state|activity"},
    {ROLE_MAP, 0, "(map|instance|realm|world|shard|scene|dungeon|continent|dimension|floor|match)" LABEL},
    {ROLE_ZONE, 0, "(zone|area|region|room|arena)" LABEL},
    {ROLE_LEVEL, 0, "level" LABEL},
};

static const struct {
    const char *names;
    nanos length;
} TIME_UNITS[] = {
    {" ns nanos nanosecond nanoseconds ", 1},
    {" us usec micros microsecond microseconds ", MICROSECOND},
    {" ms msec msecs millis millisecond milliseconds ", MILLISECOND},
    {" s sec secs second seconds ", SECOND},
    {" min mins minute minutes ", 60 * SECOND},
    {" h hour hours ", 3600 * SECOND},
    {" days ", 86400 * SECOND},
};

static const char FRAME_UNITS[] = " frame frames tick ticks step steps ";
static const char OTHER_UNITS[] = " m cm mm km ft yd px meters metres units utc iso ";

static bool is_listed(const char *list, const char *text)
{
    char word[CELL_WORD_SIZE];
    g_autofree char *spaced = g_strconcat(" ", cell_word(text, word), " ", NULL);
    return strstr(list, spaced);
}

nanos heading_time_unit(const char *text)
{
    for (size_t i = 0; i < COUNT_OF(TIME_UNITS); i++)
        if (is_listed(TIME_UNITS[i].names, text))
            return TIME_UNITS[i].length;
    return 0;
}

bool heading_is_unit(const char *text)
{
    return heading_time_unit(text) || is_listed(OTHER_UNITS, text) || is_listed(FRAME_UNITS, text);
}

static const GRegex *compiled_pattern(size_t index)
{
    static GRegex *compiled[COUNT_OF(PATTERNS)];
    if (!compiled[index]) {
        g_autofree char *whole = g_strconcat("^(", PATTERNS[index].pattern, ")$", NULL);
        compiled[index] = g_regex_new(whole, 0, 0, NULL);
    }
    return compiled[index];
}

static struct heading match(const char *name, size_t length, const char *unit)
{
    char word[CELL_WORD_SIZE];
    g_autofree char *bare = g_strndup(name, length);
    cell_word(bare, word);
    struct heading heading = {.role = ROLE_NONE};
    for (size_t i = 0; i < COUNT_OF(PATTERNS) && heading.role == ROLE_NONE; i++)
        if (g_regex_match(compiled_pattern(i), word, 0, NULL))
            heading = (struct heading){.role = PATTERNS[i].role, .rank = PATTERNS[i].rank};
    heading.counts_frames = is_listed(FRAME_UNITS, unit) ||
                            (heading.role == ROLE_TIME && heading.rank == FRAMES_RANK) ||
                            ((strstr(word, "frame") || strstr(word, "tick")) && !strstr(word, "time"));
    heading.in_degrees = (heading.role == ROLE_X || heading.role == ROLE_Y) && heading.rank == DEGREES_RANK;
    heading.has_unit = *unit;
    heading.time_unit = heading_time_unit(*unit ? unit : word);
    return heading;
}

/* Where the last word of "time_ms" or "timeMs" starts. */
static const char *last_word(const char *name)
{
    const char *word = name;
    for (const char *at = name + 1; *at; at++)
        if (strchr("_-. ", at[-1]) || (g_ascii_islower(at[-1]) && g_ascii_isupper(*at)))
            word = at;
    return word;
}

struct heading heading_parse(const char *name)
{
    const size_t length = strlen(name);
    if (!length || length > HEADING_LENGTH_LIMIT)
        return (struct heading){.role = ROLE_NONE};
    const char *unit = name + 1 + strcspn(name + 1, "([/"), *word = last_word(name);
    if (!*unit && word > name && heading_is_unit(word))
        unit = word;
    struct heading heading = match(name, (size_t)(unit - name), unit);
    heading.ends_in_id = !g_ascii_strcasecmp(word, "id");
    if (heading.role != ROLE_NONE || !*unit)
        return heading;
    /* What looked like a unit may belong to the name, as in "server_tick" and "position/x". */
    const struct heading whole = match(name, length, "");
    return whole.role == ROLE_NONE ? heading : whole;
}
