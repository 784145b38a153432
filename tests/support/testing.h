/* cmocka, and what most tests need beside it. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glib.h>
#include <jansson.h>
#include <math.h>

#define assert_near(actual, expected, tolerance) \
    check_near(actual, expected, tolerance, #actual, __FILE__, __LINE__)
#define assert_contains(text, part) check_contains(text, part, __FILE__, __LINE__)

void check_near(double actual, double expected, double tolerance, const char *what, const char *file,
                int line);
void check_contains(const char *text, const char *part, const char *file, int line);

/* A path in this test program's own folder, which is removed at exit. Strings from here last until exit. */
const char *scratch_path(const char *name);
const char *scratch_file(const char *name, const char *contents);
const char *file_text(const char *path);
const char *text_printf(const char *format, ...) __attribute__((format(printf, 1, 2)));
const char *text_vprintf(const char *format, va_list arguments) __attribute__((format(printf, 1, 0)));

/* Declares `text`, in a function that takes `format, ...`. */
#define FORMAT_ARGUMENTS(format, text) \
    va_list arguments; \
    va_start(arguments, format); \
    const char *text = text_vprintf(format, arguments); \
    va_end(arguments)

/* One of these strings, drawn with common/base/rng.h. */
#define PICK(rng, ...) \
    ((const char *[]){__VA_ARGS__})[rng_below(rng, G_N_ELEMENTS(((const char *[]){__VA_ARGS__})))]

/* A file under $DVE_SAMPLES. Skips the test if that is not set. */
const char *sample_path(const char *name);

struct outcome {
    int status; /* 128 + the signal, if one ended it */
    const char *out, *err;
};

/* Runs a shell command in the scratch folder, with the built programs first on PATH. */
struct outcome shell(const char *format, ...) __attribute__((format(printf, 1, 2)));
/* The same, for a command that must exit 0 and print JSON. The document lasts until exit. */
json_t *shell_json(const char *format, ...) __attribute__((format(printf, 1, 2)));
json_t *parse_json(const char *text);

/* Follows a path such as "servers.0.asr_ms.mean"; fails the test if it leads nowhere. */
json_t *json_at(json_t *document, const char *path);
double number_at(json_t *document, const char *path);
