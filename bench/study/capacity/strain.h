/* How far a failed step was from passing, to tell whether more servers are getting any nearer. */
#pragma once

#include "bench/study/require/require.h"

struct strain {
    double excess;     /* of the requirement that is missed by most, as a share of its limit */
    double lost_share; /* as the run's verdict has it */
    double hold_ms;    /* a server that holds has less to spare than its CPU shows */
    double deliveries_per_s;
    /* `lost_share` leaves out what emulated links took, but more servers bring more cards. */
    double done_share, card_drops;
};

struct strain strain_of(const requirements *required, const json_t *summary);

/* Whether `later` is clearly better in any way. */
bool strain_has_eased(struct strain earlier, struct strain later);
