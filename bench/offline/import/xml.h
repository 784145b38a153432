/* Streams an XML file's elements to a reader. */
#pragma once

#include "bench/offline/import/input.h"

/* Names come without a namespace prefix. `start` and `end` fail with an error, which then gets file and line.
 */
struct xml_reader {
    const char *root;
    /* `attributes` is a name, its value, and so on. */
    bool (*start)(struct xml_reader *reader, const char *name, const char *parent, const char **attributes,
                  struct error *error);
    /* `text` is what stands before the end tag, trimmed and cut to a few hundred bytes. May be NULL. */
    bool (*end)(struct xml_reader *reader, const char *name, const char *parent, const char *text,
                struct error *error);
    /* May be NULL. */
    void (*comment)(struct xml_reader *reader, const char *text);
};

/* Refuses deep nesting and a DTD's entities, which no trace needs and which can cost any amount of time. */
bool xml_read(struct input *input, struct xml_reader *reader, struct error *error);

/* Empty if there is none. */
const char *xml_attribute(const char **attributes, const char *name);

/* Whether the file starts like XML, and its first lines hold `part`. */
bool xml_head_has(const struct input *input, const char *part);
