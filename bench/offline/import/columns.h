/* Which column of a table holds what: as the user says, or else by the header. */
#pragma once

#include "bench/offline/import/headings.h"
#include "bench/offline/import/layout.h"

#define NO_COLUMN SIZE_MAX

struct columns {
    const struct layout *layout;
    struct heading *headings; /* of each column */
    size_t index[ROLE_Z + 1]; /* by role; NO_COLUMN for an optional one that is absent */
    bool given[ROLE_Z + 1];   /* by the user */
};

/* `choice` is the text of --columns, or NULL. Free the columns on failure too. */
bool columns_find(struct columns *columns, const struct layout *layout, const char *choice,
                  struct error *error);
void columns_free(struct columns *columns);

/* By name, in any letter case, or by number from 1. */
bool columns_look_up(const struct columns *columns, const char *reference, size_t *index,
                     struct error *error);

/* The next column from `start` on whose heading has this role and that is not in use, or NO_COLUMN. */
size_t columns_spare(const struct columns *columns, enum role role, size_t start);

struct column_name {
    char text[80];
};

/* As the user can refer to it. */
struct column_name columns_name(const struct columns *columns, size_t index);

/* "time=frame, id=2, ..."; release with g_free(). */
char *columns_describe(const struct columns *columns);
