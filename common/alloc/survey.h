/* Questions about the world that several strategies ask. */
#pragma once

#include <dve/strategy.h>

#include "common/base/nanos.h"
#include "common/base/point.h"

/* Of clients on one server. */
struct load_range {
    uint32_t least, most;
};

static inline struct point survey_position(const struct dve_world *world, uint32_t client)
{
    return (struct point){world->clients[client].x, world->clients[client].y};
}

/* Clients per server, rounded up. A server must exist. */
static inline uint32_t survey_share(const struct dve_world *world)
{
    return (world->client_count + world->server_count - 1) / world->server_count;
}

/* Seconds from a site to a server and back. */
static inline double survey_round_trip(const struct dve_world *world, uint32_t site, uint32_t server)
{
    const uint32_t there = world->server_site(world, server);
    return world->latency(world, site, there) + world->latency(world, there, site);
}

/* The slots of the `client_count` clients present. Release with free(). */
uint32_t *survey_clients(const struct dve_world *world);

/* Writes the slots of a server's clients, and returns their number. */
uint32_t survey_clients_of(const struct dve_world *world, uint32_t server, uint32_t *clients);

/* Each client slot's server. Release with free(). */
uint32_t *survey_servers_by_client(const struct dve_world *world);

/* The server with the most room, or else the least overfull. One must exist. */
uint32_t survey_roomiest(const struct dve_world *world);

/* The slot of the server with this id, or DVE_NONE. */
uint32_t survey_find_server(const struct dve_world *world, uint64_t id);

/* Of a server that has clients. */
struct point survey_mean(const struct dve_world *world, uint32_t server);

/* The box around the clients; EMPTY_BOUNDS if there are none. */
struct bounds survey_bounds(const struct dve_world *world);

/* Reads the parameter `interval`. */
nanos survey_interval(const struct dve_world *world);
