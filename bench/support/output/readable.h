/* Numbers rounded for people to read. */
#pragma once

/* Returned by value, so that `readable(number).text` can be an argument. */
struct readable {
    char text[48];
};

/* Three figures, or from 100 up whole and with thousands separators. A dash for NAN. */
struct readable readable(double number);
/* A number of a JSON document in that form, for printf. It needs fields.h. */
#define SHOWN(document, path) readable(field_number(document, path)).text
/* The same with a decimal prefix: "1.25 MB". */
struct readable readable_bytes(double bytes);

/* "1 server", "1,200 servers". */
struct readable readable_count(double count, const char *noun);

/* The least of 1, 2 and 5 times a power of ten that is no smaller than `least`, which is above 0. */
double round_step(double least);
