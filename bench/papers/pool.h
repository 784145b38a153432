/* Numbered tasks, begun in order by a few threads. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

struct pool {
    size_t tasks;
    uint32_t threads; /* at least 1; the caller only waits for them */
    bool (*run)(void *context, size_t task, struct error *error);
    void (*finished)(void *context, size_t task); /* called by one thread at a time */
    void *context;
};

/* Begins no task after a failure, which it returns, or an interrupt. Those that were begun are finished. */
bool pool_run(const struct pool *pool, struct error *error);
