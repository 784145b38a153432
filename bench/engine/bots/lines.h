/* Reads the lines that a user's driver prints. docs/drivers.md defines them. */
#pragma once

#include "common/base/error.h"
#include "common/stats/traffic.h"
#include "common/wire/records.h"

enum line_op {
    LINE_READY,
    LINE_JOINED,
    LINE_SEE,
    LINE_LOSE,
    LINE_BYTES,
    LINE_PONG,
};

struct engine_line {
    enum line_op op;
    uint32_t avatar;
    struct move other; /* of `see`, whose time is NEVER if not given; of `lose`, only the avatar */
    uint64_t totals[TRAFFIC_FIGURES]; /* of `bytes` */
    uint64_t id;                      /* of `pong` */
};

bool engine_line_read(const char *text, size_t length, struct engine_line *line, struct error *error);

/* The start of another program's line, as printable ASCII. Release it with g_free(). */
char *engine_line_quote(const char *text, size_t length);
