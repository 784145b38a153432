/* Which column of a table holds what: as the user says, or else by the header. */
#pragma once

#include "bench/offline/import/headings.h"
#include "bench/offline/import/layout.h"

#define NO_COLUMN SIZE_MAX

struct columns {
    const struct layout *layout;
    struct heading *headings; /* of each column */
    size_t index[ROLE_Z + 1]; /* by role; NO_COLUMN for an optional one that is absent */
    bool given[ROLE_Z + 1];   /* by the user; an id that is given as "file" has no column */
    char ground_axis;         /* 'y' or 'z', if the user gave y as that and no column has the name */
};

/* `choice` is the text of --columns, or NULL. Free the headings on failure too. */
bool columns_find(struct columns *columns, const struct layout *layout, const char *choice,
                  struct error *error);

/* Fails, saying what to pass, unless each role up to `last` has exactly one likeliest column. */
bool columns_require(const struct columns *columns, enum role last, struct error *error);
/* The next column from `start` on that is as likely for the role as the one found, or NO_COLUMN. */
size_t columns_rival(const struct columns *columns, enum role role, size_t start);
/* Asks which of the two has the role. False. */
bool columns_ask(const struct columns *columns, enum role role, size_t rival, struct error *error);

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

/* "the columns are 1 'frame', ..." and "time=frame, id=2, ..."; release with g_free(). */
char *columns_list(const struct columns *columns);
char *columns_describe(const struct columns *columns);
