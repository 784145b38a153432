/* Where a core records what happens. The driver decides where the records go. */
#pragma once

#include "common/log/event.h"

/* One avatar received one move. */
struct delivery {
    uint32_t mover, sequence, recipient;
};

/* Parts hold these numbers. */
enum sighting_kind {
    SIGHTING_ENTER,   /* `other` entered the observer's picture */
    SIGHTING_LEAVE,   /* or left it */
    SIGHTING_UPDATE,  /* the picture took the move that `other` made at `planned` */
    SIGHTING_PICTURE, /* the whole picture follows, with this same time: */
    SIGHTING_SHOWN,   /* it shows `other` at `position` */
    SIGHTING_CLOSING, /* the observer left the world */
};

/* Something that an observer saw, at a run time. */
struct sighting {
    nanos time;
    uint32_t observer, other;
    uint64_t kind;
    union {
        struct point position;
        nanos planned;
    };
};

/* No call blocks. Events may come out of time order; the merge sorts them. */
struct journal {
    void (*event)(struct journal *journal, const struct event *event);
    void (*delivery)(struct journal *journal, struct delivery delivery);
    /* NULL if nobody will score pictures. */
    void (*sighting)(struct journal *journal, const struct sighting *sighting);
};
