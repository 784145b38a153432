/* The file that `dve calibrate` writes, and what a result says of it. docs/sizing.md describes both. */
#pragma once

#include "bench/run/costs/costs.h"
#include "bench/run/costs/extent.h"
#include "common/base/error.h"

enum {
    MACHINE_FORMAT = 1,
};

/* The file's "costs_us". */
json_t *costs_json(const struct cpu_costs *costs);

/* The key under "probed" for a mode of replication. */
const char *machine_mode_key(enum replication_mode mode);

/* Returns the whole document, and fills `costs`. */
json_t *machine_file_read(const char *path, struct cpu_costs *costs, struct error *error);

/* The "machine" of a simulated run's summary: the hardware, the error, and what was not probed. */
json_t *machine_mark(const json_t *file, const struct scenario *scenario, const struct extent *extent);

/* Of two marks, the one that is outside the probes in more ways. Either may be NULL. */
const json_t *machine_mark_furthest(const json_t *one, const json_t *other);

/* What is predicted and how well, from such a mark, as sentences; NULL without one. Release with g_free(). */
char *machine_mark_text(const json_t *mark);
