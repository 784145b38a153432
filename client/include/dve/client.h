/* The dve client library: puts a program's own avatars into a running world. docs/client.md is its manual.
 *
 * It has no thread of its own: it works within these calls, and runs callbacks only within dve_poll(). One
 * thread at a time may use a connection. Every `error` may be NULL, and is written only on failure.
 * Times are nanoseconds, and instants count from the start of the run. */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

#define DVE_NO_AVATAR UINT32_MAX
#define DVE_NEW_AVATAR UINT32_MAX /* asks dve_join() for an id that nobody else has */
#define DVE_PAYLOAD_LIMIT 1024

struct dve_connection;

struct dve_error {
    char message[1024];
};

struct dve_move {
    uint32_t avatar;
    double x, y;   /* within 1e15 of zero */
    double vx, vy; /* world units a second; they travel as 32-bit floats */
    const void *payload;
    size_t payload_size;

    /* The library sets these. */
    uint32_t sequence; /* counts from 0 at each join */
    int64_t time;      /* when it was made */
    bool overtaken;    /* a later move of that avatar arrived first; never under snapshots */
};

/* How one of our moves ended. Under snapshots, the snapshot that confirms it is its one ACK. */
struct dve_round_trip {
    uint32_t avatar;
    int64_t time;  /* the move's, which no other move of this connection has */
    bool complete; /* every recipient acknowledged it */
    uint32_t acks; /* 0 in a complete move that had no neighbour */
    int64_t mean,
        last; /* the mean wait for an ACK, and the wait until it was complete; -1 if there is none */
};

/* Any may be NULL, and any may call this library. `avatar` is ours. Pointers last until the callback returns.
 */
struct dve_callbacks {
    void *context;
    /* A neighbour's first move, or its first since it left. `move` is then called with the same. */
    void (*enter)(void *context, uint32_t avatar, const struct dve_move *move);
    /* Under snapshots it comes only when the last one no longer tells where the neighbour is, so extrapolate.
     * The payload is then the neighbour's game state, or empty if there is no news of that. */
    void (*move)(void *context, uint32_t avatar, const struct dve_move *move);
    /* A snapshot says so or, under forwarding, none of its moves has come for 2.4 move periods. */
    void (*leave)(void *context, uint32_t avatar, uint32_t neighbour);
    void (*round_trip)(void *context, const struct dve_round_trip *trip);
    /* The world refused the avatar, or another client has joined with its id. It is ours no longer. */
    void (*removed)(void *context, uint32_t avatar, const char *reason);
    /* The last callback. `failure` is NULL if the run ended in good order. */
    void (*end)(void *context, const char *failure);
};

struct dve_settings {
    const char *address;     /* the main server's HOST:PORT */
    const char *secret_file; /* its first line is the run secret */
    const char *secret;      /* the text itself, in place of a file */
    int timeout_ms;          /* how long to wait for a running world; 0 for 10 s */
    struct dve_callbacks callbacks;
};

struct dve_rules {
    double aoi; /* the radius within which moves are delivered */
    int64_t move_period;
    const char *scenario; /* every option of the run, as INI text */
};

enum dve_state {
    DVE_RUNNING,
    DVE_ENDED, /* by the run's end, or by dve_close() in a callback */
    DVE_FAILED,
};

/* Blocks until the world is running. NULL on failure. The settings are copied. */
struct dve_connection *dve_connect(const struct dve_settings *settings, struct dve_error *error);
/* Its avatars leave, and it is freed with no further callback. It first waits, for a bounded time, until the
 * moves that it holds are sent. NULL is allowed. */
void dve_close(struct dve_connection *connection);

/* Answers the network and runs callbacks. It returns once any has run, the time is up or a signal handler has
 * run; 0 never waits, and -1 has no limit. Neighbours' round trips include the wait for this call, and after
 * 10 s without one the connection is lost. Within a callback it only returns the state. */
enum dve_state dve_poll(struct dve_connection *connection, int timeout_ms, struct dve_error *error);
/* For the caller's own loop: it is readable whenever dve_poll() has work, timers included. Only watch it. */
int dve_descriptor(const struct dve_connection *connection);

/* Returns the avatar's id, or DVE_NO_AVATAR. It may move at once, and moves by itself, to where it already
 * is, in each move period in which the caller does not move it. */
uint32_t dve_join(struct dve_connection *connection, uint32_t avatar, double x, double y,
                  struct dve_error *error);
/* Sends at once, and sets the move's sequence and time. The payload is copied. Under snapshots, one that is
 * not empty becomes the avatar's game state. */
bool dve_send_move(struct dve_connection *connection, struct dve_move *move, struct dve_error *error);
/* Its earlier moves are still sent. No callback names the avatar after this. */
bool dve_leave(struct dve_connection *connection, uint32_t avatar, struct dve_error *error);

/* It lasts as long as the connection. */
const struct dve_rules *dve_get_rules(const struct dve_connection *connection);
int64_t dve_run_time(const struct dve_connection *connection);
/* The number of the region server that takes the avatar's moves, or -1. It is only for display. */
int dve_avatar_server(const struct dve_connection *connection, uint32_t avatar);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
