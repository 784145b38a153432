/* Scores what the observers saw against the truth. docs/view.md defines each figure. */
#pragma once

#include "common/log/journal.h"
#include "common/movement/population.h"
#include "common/stats/histogram.h"

/* Position errors go into a histogram of whole numbers. This many of them make a radius. */
#define ERROR_STEPS_IN_A_RADIUS 1e9

struct view_score {
    uint64_t observers, pictures;
    /* Summed over those pictures: */
    uint64_t neighbours;     /* truly in range */
    uint64_t shown, ghosts;  /* in the picture */
    struct histogram errors; /* of those that are both */
    double error_sum, weighted_error_sum;

    struct histogram discovery, delay;
    uint64_t never_seen;
    uint64_t enters, leaves;
};

struct view_scorer;

/* Borrows all. `folder` gets pictures.csv and sites.json, and for a while the sightings that do not fit in
 * memory. */
struct view_scorer *view_scorer_new(const struct scenario *scenario, const struct population *population,
                                    struct window window, const char *folder);
/* Each observer's sightings must come in the order in which they were made, from the start of the run. */
void view_scorer_add(struct view_scorer *scorer, const struct sighting *sighting);
/* Frees the scorer. `scores` are zero at first: one for each class of observers, and the default class last.
 */
bool view_scorer_finish(struct view_scorer *scorer, struct view_score *scores, struct error *error);

void view_score_merge(struct view_score *into, const struct view_score *from);
