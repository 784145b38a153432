/* Tells a link's new packets from repeated ones. Packet numbers wrap. All zero has seen nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    DUPLICATE_WORDS = 16,
    DUPLICATE_REACH = (DUPLICATE_WORDS - 1) * 64, /* a packet overtaken by more than this many is refused */
};

struct duplicate_filter {
    uint32_t newest;
    bool used;
    uint64_t seen[DUPLICATE_WORDS];
};

/* True the first time that a number is offered. */
static inline bool duplicate_filter_accept(struct duplicate_filter *filter, uint32_t number)
{
    const int32_t ahead = (int32_t)(number - filter->newest);
    if (!filter->used || ahead > 0) {
        const uint32_t new_words = (filter->newest % 64 + (uint32_t)ahead) / 64;
        for (uint32_t i = 0; i < new_words && i < DUPLICATE_WORDS; i++)
            filter->seen[(number / 64 - i) % DUPLICATE_WORDS] = 0;
        filter->newest = number;
        filter->used = true;
    } else if (ahead < -DUPLICATE_REACH) {
        return false;
    }
    uint64_t *word = &filter->seen[number / 64 % DUPLICATE_WORDS];
    const uint64_t bit = (uint64_t)1 << number % 64;
    const bool fresh = !(*word & bit);
    *word |= bit;
    return fresh;
}
