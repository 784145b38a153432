/* The colours of servers and series, alike on screen and in print. */
#pragma once

#include <stdint.h>

enum {
    PALETTE_DISTINCT =
        12, /* so many are easy to tell apart; later ones only differ from those near in order */
};

struct colour {
    char text[8]; /* "#rrggbb" */
};

#define COLOUR_NEUTRAL ((struct colour){"#7b8494"})

struct colour palette_colour(uint64_t index);
/* From 0, unchanged, to 1, white. */
struct colour colour_lighten(struct colour colour, double share);
