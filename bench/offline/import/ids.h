/* The clients of a trace: from the ids in the file to the numbers in the logfile. */
#pragma once

#include <glib.h>
#include <stdint.h>

#include "common/base/error.h"
#include "common/base/memory.h"

struct id_entry {
    const char *name; /* as the file first spelled it */
    const char *key;  /* the same for every spelling: "1" for "1.0" */
    bool placed;      /* has a position at some time */
};

struct ids {
    ARRAY(struct id_entry) entries;
    GHashTable *indexes; /* from each spelling and key */
    GStringChunk *texts;
    bool exact; /* each spelling is a client of its own */
};

#define NO_CLIENT UINT32_MAX

void ids_init(struct ids *ids);
void ids_free(struct ids *ids);

/* The index of the client with this id, which is added if it is new. */
bool ids_find(struct ids *ids, const char *id, uint32_t *index, struct error *error);

/* Puts the entries in the order of their ids, and drops those never placed. Returns each old index's new one,
 * or NO_CLIENT; release with free(). Nothing can be found afterwards. */
uint32_t *ids_sort(struct ids *ids);

/* Finds two ids that differ only in letter case, width, leading zeros, or a full stop or the like at the end.
 */
bool ids_find_lookalikes(const struct ids *ids, const char **first, const char **second);
