/* A table of round trips between sites. docs/networks.md describes the files that it takes. */
#pragma once

#include <glib.h>

#include "common/base/error.h"
#include "common/base/nanos.h"

#define BUILT_IN_SITES "azure"
#define NOT_MEASURED ((nanos)-1)

enum {
    SITE_LIMIT = 2500,
};

struct site_table {
    uint32_t count;
    GStrv names;
    nanos *one_way;      /* half the round trip, by row and then column; may be NOT_MEASURED */
    GHashTable *by_name; /* one more than a site's index */
};

/* `source` is a file's path, or BUILT_IN_SITES. */
struct site_table *site_table_read(const char *source, struct error *error);
/* Takes NULL. */
void site_table_free(struct site_table *table);

/* Letter case and spaces do not matter, so "eastus" finds "East US". */
bool site_table_find(const struct site_table *table, const char *name, uint32_t *site, struct error *error);

static inline nanos site_table_one_way(const struct site_table *table, uint32_t from, uint32_t to)
{
    return table->one_way[(size_t)from * table->count + to];
}
