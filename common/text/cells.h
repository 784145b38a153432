/* Values as people and spreadsheets write them in a table. */
#pragma once

#include <stddef.h>
#include <stdint.h>

#include "common/base/error.h"

enum {
    CELL_NUMBER_SIZE = 96,
    CELL_WORD_SIZE = 72,
};

/* What a file has shown of one mark, the point or the comma. */
struct mark_use {
    bool decimal;             /* some number proves it the decimal mark */
    bool groups;              /* some number, such as 1,234.5, proves that it separates thousands */
    uint64_t doubtful;        /* numbers such as 1,234, which could be read either way */
    unsigned doubtful_series; /* a bit for each series that has some */
    char example[16];
    uint32_t example_line;
};

/* How a file writes numbers. All zero takes a lone point or comma as the decimal mark. */
struct number_style {
    char decimal; /* as the user gave it, or 0 */
    struct mark_use point, comma;
    unsigned whole_series; /* a bit for each series that has numbers with no mark */
};

/* Empty, or one of the usual ways to say "no value". */
bool cell_is_missing(const char *cell);
bool cell_is_number(const char *cell);
/* Whether it heads a row or a column that sums up the others, as "Total" or "Average" does. */
bool cell_names_total(const char *cell);

/* The letters and digits in lower case, so that "Log in" and "LOG_IN" are one word. A micro sign is a "u". */
const char *cell_word(const char *cell, char word[CELL_WORD_SIZE]);

/* The length without the ".0" or ",00" that some tools add to whole numbers. */
size_t cell_whole_length(const char *cell);
/* Equal but for letter case and such a ".0". */
bool cell_equals(const char *a, const char *b);

/* The number with a decimal point and no thousands separators: either `cell` or `plain`. A cell that is no
 * number comes back as it is. `series`, below 32, tells the columns apart. */
const char *cell_plain_number(struct number_style *style, const char *cell, unsigned series, uint32_t line,
                              char plain[CELL_NUMBER_SIZE]);

/* After the last row: fails if what was taken for a decimal mark may have separated thousands. */
bool number_style_check(const struct number_style *style, char separator, const char *path,
                        const char *remedy, struct error *error);
