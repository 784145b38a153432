/* What one line of a logfile says, before packets are followed. */
#pragma once

#include "common/base/error.h"
#include "common/log/event.h"

enum statement_type {
    STATEMENT_NONE, /* blank, or only a comment */
    STATEMENT_EVENT,
    STATEMENT_PACKET_CREATE, /* `event` is what the packet carries */
    STATEMENT_PACKET_SEND,
    STATEMENT_PACKET_RECEIVE,
    STATEMENT_PACKET_DESTROY,
};

struct statement {
    enum statement_type type;
    struct event event; /* its time is the line's */
    uint64_t packet;
    const char *comment; /* within the text; NULL if none */
};

bool statement_parse(const char *text, struct statement *statement, struct error *error);
