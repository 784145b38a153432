/* Wide tables, which have a pair of columns for each client. */
#pragma once

#include "bench/offline/import/columns.h"

/* The columns that hold one position in each row. */
struct track {
    char *client; /* NULL where each row names its own */
    size_t x, y, z;
    bool in_degrees;
};

typedef ARRAY(struct track) track_list;

void tracks_clear(track_list *tracks);

/* Adds a track for each client that the header names:
 *
 *     x0,y0,x1,y1    ann_x,ann_y,bo_x,bo_y    x,y,x,y    ann,,bo,
 *
 * Returns whether the names leave no doubt that these are clients. A pair that only adds words to another's
 * name, as "ann_vel_x" does, is no client; `*left_out` is then one of its columns. */
bool wide_find_tracks(const struct columns *columns, track_list *tracks, size_t *left_out);
