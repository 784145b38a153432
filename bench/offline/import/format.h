/* A trace format. To add one, write its reader and give it a row in import.c. */
#pragma once

#include "bench/offline/import/input.h"

/* What a format's samples mean. */
enum trace_shape {
    SHAPE_VISITS,   /* each is a line; a client leaves when it falls silent or logs out */
    SHAPE_SESSIONS, /* the same, but silence means nothing unless the user gives a gap */
    SHAPE_STAYING,  /* each is a line; clients stay to the end */
    SHAPE_PATHS, /* corners of paths, each client's in order of time; the reader counts the source's points */
};

struct format {
    const char *extension; /* of files in this format, before any ".gz"; may be NULL */
    enum trace_shape shape;
    /* Whether the first lines can only be this format; may be NULL. */
    bool (*recognises)(const struct input *input);
    bool (*read)(struct input *input, const struct import_options *options, struct recording *trace,
                 struct error *error);
    bool reads_several; /* `read` goes on to the input's other files */
};

extern const struct format TABLE_FORMAT, GPX_FORMAT, FCD_FORMAT, NS2_FORMAT, SUMO_NS2_FORMAT,
    BONNMOTION_FORMAT, ONE_FORMAT;
