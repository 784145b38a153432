/* Tells a link's new packets from repeated ones. Packet numbers wrap. All zero has seen nothing. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum {
    REPLAY_WORDS = 16,
    REPLAY_REACH = (REPLAY_WORDS - 1) * 64, /* a packet overtaken by more than this many is refused */
};

struct replay_window {
    uint32_t newest;
    bool used;
    uint64_t seen[REPLAY_WORDS];
};

/* True the first time that a number is offered. */
static inline bool replay_accept(struct replay_window *window, uint32_t number)
{
    const int32_t ahead = (int32_t)(number - window->newest);
    if (!window->used || ahead > 0) {
        const uint32_t new_words = (window->newest % 64 + (uint32_t)ahead) / 64;
        for (uint32_t i = 0; i < new_words && i < REPLAY_WORDS; i++)
            window->seen[(number / 64 - i) % REPLAY_WORDS] = 0;
        window->newest = number;
        window->used = true;
    } else if (ahead < -REPLAY_REACH) {
        return false;
    }
    uint64_t *word = &window->seen[number / 64 % REPLAY_WORDS];
    const uint64_t bit = (uint64_t)1 << number % 64;
    const bool fresh = !(*word & bit);
    *word |= bit;
    return fresh;
}
