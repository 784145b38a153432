/* What a draft holds, and the steps from there to a scenario. Commands need only draft.h. */
#pragma once

#include "common/scenario/draft.h"
#include "common/scenario/options.h"

#define SITE_REACH_KEY "site-reach"

/* A later layer wins. */
enum layer {
    LAYER_COMMAND_DEFAULT,
    LAYER_FILE,
    LAYER_FLAG,
};

struct setting {
    const struct scenario_option *option;
    enum layer layer;
    char *text;   /* the value, already checked */
    char *origin; /* "FILE:LINE: NAME" or "--NAME" */
};

struct scenario_draft {
    GArray *settings; /* of struct setting, by layer and then as given */
    bool has_file;
    bool is_saved;                /* the file states its format, so it may hold values that a trace gave */
    char *folder;                 /* of the file, absolute; NULL if there is none */
    GHashTable *input_hashes;     /* by path, from the file's `input` lines */
    struct site_reach site_reach; /* from its SITE_REACH_KEY line */
};

/* INI text. File names are taken from `folder`, or kept as they are if that is NULL. */
bool draft_read_text(scenario_draft *draft, const char *text, const char *source, const char *folder,
                     struct error *error);

/* The setting in force; NULL if there is none, or it was reset. */
const struct setting *draft_setting(const scenario_draft *draft, const char *name);
/* True if the option was set or reset at all. */
bool draft_mentions(const scenario_draft *draft, const char *name);
/* True if `other` was set or reset in a later layer than `setting`. */
bool draft_overrules(const scenario_draft *draft, const char *other, const struct setting *setting);
/* Puts where the option was given before the message, and returns false. */
bool draft_blame(const scenario_draft *draft, const char *name, struct error *error);

/* Every fixed default, and zero for the rest. */
struct scenario *scenario_new(void);
/* That, with the settings applied. Refuses options that conflict. */
struct scenario *scenario_assemble(const scenario_draft *draft, struct error *error);
/* Checks the classes against each other and against the other options. */
bool classes_complete(struct scenario *scenario, const scenario_draft *draft, struct error *error);
/* Sets the defaults that follow other options, and checks the rules between options. */
bool scenario_complete(struct scenario *scenario, const scenario_draft *draft, struct error *error);
