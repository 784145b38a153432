/* A trace format. To add one, write its file and give it a row in import.c. */
#pragma once

#include "bench/offline/import/input.h"
#include "bench/offline/import/recording.h"

/* What a format's samples mean. */
enum trace_shape {
    SHAPE_VISITS,    /* each is a line; clients come and go */
    SHAPE_RESIDENTS, /* each is a line; clients stay to the end */
    SHAPE_PATHS, /* corners of paths, each client's in order of time; the reader counts the source's points */
};

struct format {
    const char *extension; /* of files in this format, before any ".gz"; may be NULL */
    enum trace_shape shape;
    /* Whether the first lines can only be this format; may be NULL. */
    bool (*recognises)(const struct input *input);
    bool (*read)(struct input *input, const struct import_options *options, struct recording *trace,
                 struct error *error);
};

extern const struct format TABLE_FORMAT, NS2_FORMAT, BONNMOTION_FORMAT, ONE_FORMAT;
