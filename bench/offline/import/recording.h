/* A whole trace in memory: what every format is read into. */
#pragma once

#include "bench/offline/import/ids.h"
#include "bench/offline/import/import.h"

enum {
    SAMPLE_LIMIT = 100000000,
    CLIENT_BITS = 27, /* enough for a client a sample */
    CLIENT_MASK = (1 << CLIENT_BITS) - 1,
    STEPS_IN_GAP = 10, /* by default, a client that is silent for longer has left */
};

/* In the order that they take within one client's instant. */
enum sample_kind {
    SAMPLE_LOGIN,
    SAMPLE_MOVE,
    SAMPLE_LOGOUT,
    SAMPLE_ELSEWHERE, /* seen on a map that is left out; it has no position */
};

struct sample {
    nanos time;
    struct point position;
    uint32_t line;                 /* counted through all the files */
    uint32_t client : CLIENT_BITS; /* an index into the ids */
    uint32_t kind : 2;
    uint32_t placed : 1; /* a login or logout may have no position */
    uint32_t joins : 1, leaves : 1;
};

struct source_file {
    const char *path;
    uint32_t lines_before;
};

/* What bare numbers were taken for, if nothing gave their unit. */
enum time_guess {
    NOT_GUESSED,
    GUESSED_SECONDS,
    GUESSED_UNIX_TIME,
};

struct recording {
    ARRAY(struct sample) samples;
    struct ids ids;
    struct import_summary *summary;
    ARRAY(struct source_file) files;
    nanos time_unit; /* in which bare numbers were read */
    enum time_guess time_guess;
    uint32_t line;    /* being read */
    bool in_degrees;  /* x is the longitude and y the latitude */
    bool ids_implied; /* a table has no id column: its files or its pairs of columns are the clients */
};

enum recording_order {
    BY_TIME,   /* then by client, then by kind */
    BY_CLIENT, /* only */
};

/* Empties the summary too. */
void recording_init(struct recording *trace, struct import_summary *summary);
void recording_free(struct recording *trace);

struct source_text {
    char text[200];
};

/* "line 7", or "line 7 of FILE" if there are several. */
struct source_text recording_source(const struct recording *trace, const struct sample *sample);
/* Puts the input's name before an error about the whole trace. False. */
bool recording_blame(const struct recording *trace, struct error *error);

/* Sets the sample's line, and its client from `id`. */
bool recording_add(struct recording *trace, const char *id, struct sample sample, struct error *error);

/* Gives the clients their final numbers and sorts the samples, in linear time. Ties keep their order. Fails
 * if there is no position at all. */
bool recording_sort(struct recording *trace, enum recording_order order, struct error *error);

/* The median time between a client's samples, in a trace that is sorted BY_TIME; 0 if none has two times. */
nanos recording_usual_step(const struct recording *trace);

/* From each client's positions to its next, in the order in which the samples now are. */
struct travel {
    uint64_t steps;
    uint64_t reversals; /* steps that go back in time, or up the file */
    double distance;
};

struct travel recording_travel(const struct recording *trace);

/* A position from two plain numbers. */
bool recording_parse_position(const char *x, const char *y, struct point *position, struct error *error);
/* Plain seconds. */
bool recording_parse_time(const char *text, nanos *time, struct error *error);

/* Counts one of the source's points. */
void summary_add_point(struct import_summary *summary, nanos time, struct point position);

void summary_explain(struct import_summary *summary, const char *label, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
void summary_warn(struct import_summary *summary, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
