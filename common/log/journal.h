/* Where a core records what happens. The driver decides where the records go. */
#pragma once

#include "common/log/event.h"

/* One avatar received one move. */
struct delivery {
    uint32_t mover, sequence, recipient;
};

/* Neither call blocks. Events may come out of time order; the merge sorts them. */
struct journal {
    void (*event)(struct journal *journal, const struct event *event);
    void (*delivery)(struct journal *journal, struct delivery delivery);
};
