/* The one table of scenario options. Flags, INI keys, checks, --help and the saved scenario follow from it.
 */
#pragma once

#include <glib.h>

#include "common/scenario/scenario.h"

enum {
    SCENARIO_FORMAT = 1,
};

#define LONGEST_RUN (SECOND * 3600 * 24 * 366)
#define SMALLEST_LENGTH 1e-9
#define TRACE_START_PEAK NEVER /* until the trace has been read */

struct scenario_option;

struct option_type {
    /* Sets the option's field, or adds to it if the type repeats. */
    bool (*parse)(const struct scenario_option *option, const char *text, struct scenario *scenario,
                  struct error *error);
    /* Adds the field's value, or one for each item, to `texts`, which owns them. */
    void (*format)(const struct scenario_option *option, const struct scenario *scenario, GPtrArray *texts);
    /* If not NULL: the text with its file names made absolute, starting from `folder`. */
    char *(*anchor)(const struct scenario_option *option, const char *text, const char *folder,
                    struct error *error);
    bool repeats;
    bool is_switch; /* the flag needs no value */
};

extern const struct option_type COUNT_OPTION, SEED_OPTION, BYTES_OPTION, NUMBER_OPTION, SHARE_OPTION,
    TIME_OPTION, AUTO_TIME_OPTION, TICK_OPTION, TRACE_START_OPTION, SWITCH_OPTION, CHOICE_OPTION, NAME_OPTION,
    PLUGIN_OPTION, FILE_OPTION, STRATEGY_OPTION, ADDRESS_OPTION, ORIGIN_OPTION, PARAM_OPTION, ACTION_OPTION;
extern const struct option_type TIME_RANGE_OPTION, BYTES_RANGE_OPTION, CLASS_OPTION, RATE_OPTION,
    OPTIONAL_COUNT_OPTION, OPTIONAL_TIME_OPTION, OPTIONAL_NUMBER_OPTION, TEXT_OPTION, CAPACITY_OPTION,
    SERVER_RANGE_OPTION;

struct scenario_option {
    const char *name, *placeholder;
    const struct option_type *type;
    size_t offset; /* in struct scenario */
    const char *meaning;

    const char *fallback;  /* NULL if there is none, or none that is fixed */
    const char *automatic; /* describes a default that follows other options, and which "auto" asks for */
    double min, max;       /* times are in nanoseconds */
    const char *const *choices; /* ends with NULL; for a FILE_OPTION, the names that are not files */
    size_t spread_offset;       /* for a range: of the field with its top less its bottom */

    const char *needs;       /* an option without which this one means nothing */
    const char *replaced_by; /* an option that takes this one's place */
    bool measured;           /* the replacing option gives this one a value, which is saved */
};

extern const struct scenario_option SCENARIO_OPTIONS[];
extern const size_t SCENARIO_OPTION_COUNT;

/* In any letter case, and with '_' or ' ' for '-'. */
const struct scenario_option *option_find(const char *name, struct error *error);

/* True for the word, "auto" or "none", that takes back what was given for the option before. */
bool option_is_reset(const struct scenario_option *option, const char *text);

bool option_parse_switch(const char *text, bool *on, struct error *error);

/* For people; NULL if the option has none. */
const char *option_default_text(const struct scenario_option *option);
