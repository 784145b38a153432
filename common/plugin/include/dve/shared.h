/* What every kind of plug-in has. */
#ifndef DVE_SHARED_H
#define DVE_SHARED_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define DVE_EXPORT extern "C" __attribute__((visibility("default")))
#else
#define DVE_EXPORT extern __attribute__((visibility("default")))
#endif

#define DVE_NONE UINT32_MAX
#define DVE_NEVER INT64_MAX

/* A program that has its own struct of two doubles, x and y, may name it in DVE_POINT. */
#ifdef DVE_POINT
typedef DVE_POINT dve_point;
#else
typedef struct {
    double x, y;
} dve_point;
#endif

#ifndef DVE_PARAM_DEFINED
#define DVE_PARAM_DEFINED
/* Set by `--param NAME=VALUE`. A list of them ends with a NULL name. */
struct dve_param {
    const char *name, *fallback, *meaning;
};
#endif

/* Given to `create`, and valid until `destroy`. */
struct dve_setup {
    uint64_t seed;
    double radius; /* of the area of interest */

    /* In `create`, refuses the scenario with this message. Later, it ends the run and does not return. */
    void (*fail)(const struct dve_setup *setup, const char *format, ...)
        __attribute__((format(printf, 2, 3)));

    /* A declared parameter's value. A bad one fails the plug-in, and reads as the least that is allowed. */
    const char *(*text)(const struct dve_setup *setup, const char *name);
    double (*number)(const struct dve_setup *setup, const char *name, double min, double max);
    int64_t (*period)(const struct dve_setup *setup, const char *name);   /* nanoseconds: 1 ms to a year */
    int64_t (*duration)(const struct dve_setup *setup, const char *name); /* nanoseconds: 0 or more */
};

#endif
