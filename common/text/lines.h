/* Reads a plain or gzip text file line by line, in bounded memory. Lines end with LF, CRLF or CR, and a UTF-8
 * byte-order mark is skipped. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

#define BLANKS " \t"

enum read_status {
    READ_FAILED = -1,
    READ_END,
    READ_OK,
};

struct line {
    char *text; /* terminated, without its line end; the caller may change it, until the next read */
    size_t length;
    bool unended; /* the file stops without a line end, so this line may be cut off */
};

struct lines;

/* Lines longer than `length_limit` bytes are refused. */
struct lines *lines_open(const char *path, size_t length_limit, struct error *error);
void lines_close(struct lines *lines);

/* Fails on a read error, gzip that is damaged, truncated, followed by other data or unpacks past the limit, a
 * line past the limit, or a zero byte. */
enum read_status lines_next(struct lines *lines, struct line *line, struct error *error);

/* The first lines, about a thousand or a mebibyte of them, to tell what kind of file this is. Ask before
 * reading, which still starts at line 1, also from a pipe. Line N is at N - 1, and NULL follows the last. A
 * very long line comes in part. */
char *const *lines_head(struct lines *lines, struct error *error);

/* In place of lines_next(), for a parser that finds lines itself: the next bytes, as they are. */
enum read_status lines_next_bytes(struct lines *lines, struct line *bytes, struct error *error);

const char *lines_path(const struct lines *lines);
/* Of the line last read, from 1. */
uint64_t lines_number(const struct lines *lines);
/* How much of the file has been read, from 0 to 1; 0 for a pipe. */
double lines_progress(const struct lines *lines);

/* Sets a bad-input error, "PATH:LINE: MESSAGE", and returns false. */
bool lines_error(const struct lines *lines, struct error *error, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* What follows the '#' of a comment line, or NULL for any other line. */
const char *line_comment(const char *text);

/* Cuts `text` at each run of `separators`, and returns how many words it has stored: `most` at most. */
size_t line_split(char *text, const char *separators, char **words, size_t most);

/* It may change `text`. `number` counts from 1. */
typedef bool line_visitor(void *context, char *text, uint64_t number, struct error *error);

/* Visits a whole file's lines, until the visitor fails; its error then gets "PATH:LINE: " before it. */
bool lines_visit(const char *path, size_t length_limit, line_visitor *visit, void *context,
                 struct error *error);
