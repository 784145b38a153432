#include "bench/support/output/palette.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

static const struct colour FIRST[PALETTE_DISTINCT] = {
    {"#3569d4"}, {"#e8861f"}, {"#1f9e73"}, {"#d8434f"}, {"#8a5cd0"}, {"#17aed1"},
    {"#c2a40e"}, {"#e069b0"}, {"#94623f"}, {"#7cb52e"}, {"#4a5791"}, {"#5b8a8f"},
};

static struct colour from_channels(const double channels[3])
{
    struct colour colour;
    snprintf(colour.text, sizeof colour.text, "#%02hhx%02hhx%02hhx", (unsigned char)lround(channels[0]),
             (unsigned char)lround(channels[1]), (unsigned char)lround(channels[2]));
    return colour;
}

struct colour palette_colour(uint64_t index)
{
    if (index < PALETTE_DISTINCT)
        return FIRST[index];
    /* Steps of the golden angle never return to a hue. */
    const double hue = (double)(index % 100000) * 2.39996, middle = 115 + 20 * (double)(index % 3);
    double channels[3];
    for (int i = 0; i < 3; i++)
        channels[i] = middle + 90 * cos(hue + i * 2 * M_PI / 3);
    return from_channels(channels);
}

struct colour colour_lighten(struct colour colour, double share)
{
    const unsigned long bits = strtoul(colour.text + 1, NULL, 16);
    double channels[3];
    for (int i = 0; i < 3; i++)
        channels[i] = (double)(bits >> (16 - 8 * i) & 0xff) * (1 - share) + 255 * share;
    return from_channels(channels);
}
