/* Classes of avatars, and what each avatar is like. All of it follows from the scenario alone, so every
 * daemon gets the same answers. */
#pragma once

#include "common/scenario/scenario.h"

enum {
    CLASS_LIMIT = 64,
    CLASS_NAME_LIMIT = 31,
};

#define DEFAULT_CLASS_NAME "default"

struct avatar_class {
    char name[CLASS_NAME_LIMIT + 1];
    double share; /* NAN until it is given */
    bool sees;
    uint32_t given;          /* a bit for each key that the class sets */
    struct scenario *values; /* of those keys; its other fields mean nothing */
};

/* One avatar's values. To let classes set another option, add its field here under the name that it has in
 * struct scenario, and a row to the table in classes.c. Strings are the scenario's. */
struct traits {
    uint32_t class_index; /* `class_count` for the default class: the avatars that are in no other */
    bool sees;            /* false for an NPC, which is seen and is sent nothing */
    nanos move_period;
    uint32_t move_bytes, state_bytes;
    uint64_t budget;
    char *movement;
    double speed;
    nanos delay, jitter;
    double loss, loss_burst;
    uint64_t bandwidth;
    char *site;
};

/* Takes some tens of nanoseconds, so call it for each join and not for each move. Outside clients are in the
 * default class. */
struct traits avatar_traits(const struct scenario *scenario, uint32_t avatar);

/* `index` is at most `class_count`. Ranges are at their tops. */
struct traits class_traits(const struct scenario *scenario, uint32_t index);
const char *class_name(const struct scenario *scenario, uint32_t index);
double class_share(const struct scenario *scenario, uint32_t index);

/* Classes are dealt over seats. An avatar that replaces another under churn takes its seat. */
struct seat {
    uint32_t class_index;
    uint32_t rank; /* among the seats of its class, from 0 */
};

struct seat avatar_seat(const struct scenario *scenario, uint32_t avatar);

/* Over the classes that have a share. */
struct extremes {
    nanos shortest_period, longest_period;
    nanos mean_period; /* if all had this one, they would make as many moves */
    double top_speed;
    double longest_step; /* from one move to the next */
    bool has_npcs;
};

struct extremes scenario_extremes(const struct scenario *scenario);
/* Whether the scenario or one of its classes names that movement. */
bool scenario_has_movement(const struct scenario *scenario, const char *name);

/* The keys that a class takes beside `share` and `sees`. Each is the scenario option of that name. */
struct class_key {
    const char *name;
    size_t in_scenario, in_traits, size;
};

extern const struct class_key CLASS_KEYS[];
extern const size_t CLASS_KEY_COUNT;

/* The bit of `given` for the key of that name. */
uint32_t class_key_bit(const char *name);
