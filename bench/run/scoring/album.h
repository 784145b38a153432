/* pictures.csv: a few pictures of a few observers, each beside the truth, for the report to draw. */
#pragma once

#include "common/base/error.h"
#include "common/base/nanos.h"
#include "common/base/point.h"
#include "common/stats/counters.h"

enum {
    ALBUM_OBSERVERS = 6,
    ALBUM_PICTURES = 40, /* of each */
    ALBUM_AVATARS = 80,  /* in each, beside the observer */
};

/* An avatar that is in an observer's range, in its picture, or both. An unknown position is NAN. */
struct album_entry {
    uint32_t avatar;
    bool is_in_range, is_ghost;
    struct point truth, shown;
};

struct album;

struct album *album_new(void);
void album_free(struct album *album);

/* `span` is the observer's time within the measured window. Beyond ALBUM_OBSERVERS it does nothing. */
void album_follow(struct album *album, uint32_t observer, struct window span);
/* Whether it wants that observer's picture of that time, which never decreases. If so, it begins it. */
bool album_begin_picture(struct album *album, uint32_t observer, nanos time, struct point position);
/* To the observer's picture of that time, if one was begun. An avatar's later entry replaces its earlier. */
void album_add(struct album *album, uint32_t observer, nanos time, struct album_entry entry);

bool album_write(struct album *album, const char *folder, struct error *error);
