/* Lines of text over a pipe or socket, on the event loop. */
#pragma once

#include <jansson.h>
#include <stdbool.h>
#include <uv.h>

#include "bench/support/output/fields.h"

struct reader;
struct writer;

/* `line` has no line end, and is NULL at the end of input. */
typedef void line_handler(void *owner, const char *line);

/* Each takes over the descriptor. Closing, which a handler may do, ends the calls at once. */
struct reader *reader_open(uv_loop_t *loop, int descriptor, line_handler *handler, void *owner);
/* Hands over what the pipe holds now, without waiting for its end. */
void reader_drain(struct reader *reader);
void reader_close(struct reader *reader);

/* `drained`, if not NULL, is called whenever the backlog has emptied. Lines to a broken pipe are dropped. */
struct writer *writer_open(uv_loop_t *loop, int descriptor, void (*drained)(void *owner), void *owner);
void writer_line(struct writer *writer, const char *line);
/* One line of JSON, from json_pack()'s arguments. */
void writer_message(struct writer *writer, const char *format, ...);
size_t writer_backlog(const struct writer *writer);
void writer_close(struct writer *writer);
