/* Decimal numbers, read strictly and written so that they read back exactly. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "common/base/nanos.h"

/* Times further from 0 than this are refused, so that the difference of any two fits. */
#define TIME_LIMIT (4500000000 * SECOND)

enum {
    NUMBER_TEXT_SIZE = 32, /* holds any number written here, and its terminator */
};

/* Each reads the number that `text` starts with and returns what follows it, or NULL if there is none or it
 * is out of range. Signs and exponents are taken; leading space, hexadecimal, NaN and infinity are not. */
const char *number_scan(const char *text, double *value);
/* Digits only. */
const char *unsigned_scan(const char *text, uint64_t *value);
/* To the nearest nanosecond, with no binary rounding on the way. */
const char *seconds_scan(const char *text, nanos *time);

/* The same, where the number must be the whole text. */
bool number_parse(const char *text, double *value);
bool unsigned_parse(const char *text, uint64_t *value);
bool seconds_parse(const char *text, nanos *time);

/* Each writes the shortest text that reads back exactly, terminates it and returns the terminator's place. */
char *number_write(char *out, double value);
char *unsigned_write(char *out, uint64_t value);
char *seconds_write(char *out, nanos time);

/* For printf: number_text(0.11).text lasts until the end of the full expression. */
struct number_text {
    char text[NUMBER_TEXT_SIZE];
};

struct number_text number_text(double value);
struct number_text seconds_text(nanos time);
