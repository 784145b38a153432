/* Users of the public library in a simulated world, and all that their callbacks have said. */
#pragma once

#include "client/outside/connection.h"
#include "tests/support/visitors.h"

#define PERIOD (500 * MILLISECOND)

enum {
    IDS = 512,
};

/* What the callbacks of one test have said, by watcher and neighbour. */
extern struct sights {
    struct sight {
        uint16_t enters, leaves, moves, last_sequence;
    } of[IDS][IDS];
    struct dve_move last_move;
    struct dve_round_trip last_trip;
    size_t complete, incomplete, removed, ends, overtaken;
    uint8_t payload[DVE_PAYLOAD_LIMIT];
    size_t payload_size;
} seen;

void on_enter(void *context, uint32_t avatar, const struct dve_move *move);
struct node *node_of(const struct dve_connection *library);
struct dve_connection *connect_to(struct world *world);
struct world *stage(const char *options);
void join(struct dve_connection *library, uint32_t avatar, double x, double y);
struct dve_connection *join_alone(struct world *world, uint32_t avatar, double x, double y);
void move_to(struct dve_connection *library, uint32_t avatar, double x, double y);
bool sees(uint32_t avatar, uint32_t neighbour);
/* A scenario option that pins avatar i to the server that is the i-th digit. */
const char *pinned(const char *servers);
