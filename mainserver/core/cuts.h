/* Cut links. The main server passes on the inquiries that common/link/watch.h describes, hears of the cuts
 * that they prove, and ends one between two servers by telling one of them to go. */
#pragma once

#include "mainserver/core/state.h"

/* An INQUIRY, ALIVE or CUT. */
void cuts_take(struct main_server *main, const struct connection *connection, const struct message *message);
/* Sets a deadline for one of two servers that have lost each other for good; cuts_expel() is for then. */
void cuts_note_broken(struct main_server *main, uint32_t reporter, uint32_t lost);
void cuts_expel(struct main_server *main, uint32_t id);
