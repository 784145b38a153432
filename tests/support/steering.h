/* Drives an allocator, and keeps its own record of the world to check each decision against. */
#pragma once

#include "common/alloc/allocator.h"

enum {
    STEERED_CLIENTS = 1024, /* ids are below these */
    STEERED_SERVERS = 256,
    UNASSIGNED = -1,
};

struct steering {
    struct allocator *allocator;
    nanos time, next;
    size_t migrations;
    struct steered_client {
        bool present;
        int server;
        struct point position;
    } clients[STEERED_CLIENTS];
    struct steered_server {
        bool present;
        uint32_t capacity, load;
    } servers[STEERED_SERVERS];
};

/* `params` is separated by spaces. */
struct steering *steering_new(const char *strategy, const char *params, double radius, uint32_t nearest);
void steering_free(struct steering *steering);

/* Builds a plug-in from the text of its source, against the header in this folder of the project. Returns its
 * path. */
const char *steering_build_plugin(const char *name, const char *headers, const char *source);

/* Creates the client, or moves it if it is present. */
void steer_client(struct steering *steering, int client, double x, double y);
void steer_client_away(struct steering *steering, int client);
void steer_server(struct steering *steering, int server, uint32_t capacity);
void steer_server_away(struct steering *steering, int server);
void steer_assign(struct steering *steering, int client, int server);

/* Ends the instant and starts the next, `step` later. Fails the test on an assignment that is not valid or
 * changes nothing, and on a client left without a server while one exists. */
void steer_decide(struct steering *steering, nanos step);
