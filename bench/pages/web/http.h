/* The live page's server, on loopback. It has no thread and never blocks on a client. */
#pragma once

#include <stdint.h>

#include "common/base/error.h"
#include "common/base/nanos.h"

enum resource {
    RESOURCE_PAGE,
    RESOURCE_STATE,
    RESOURCE_METRICS,
};

struct http_site {
    /* Release with g_free(). */
    char *(*get)(struct http_site *site, enum resource resource);
    /* Only for a request that has the token, and came from the page's own origin. */
    bool (*act)(struct http_site *site, const char *action, struct error *error);
};

struct http;

/* Port 0 is any free one. */
struct http *http_open(uint16_t port, struct http_site *site, struct error *error);
void http_close(struct http *http);

/* With the token, which a browser keeps to itself since it follows the "#". */
const char *http_address(const struct http *http);

/* Waits no longer than `patience` for work, and does what there is. */
void http_serve(struct http *http, nanos patience);
/* For an event loop: serve when this can be read, and at the latest after http_delay(), which may be NEVER.
 */
int http_descriptor(const struct http *http);
nanos http_delay(const struct http *http);
