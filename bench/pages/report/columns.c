#include "bench/pages/report/columns.h"

#include <glib.h>
#include <math.h>

#include "common/text/lines.h"
#include "common/text/numbers.h"

enum {
    ROW_BYTES_LIMIT = 4096,
    UNWANTED = -1,
};

struct heading {
    int places[COLUMN_LIMIT]; /* of each column's value */
    size_t count;
};

static bool read_heading(struct lines *lines, const char *const *names, struct heading *heading,
                         struct error *error)
{
    struct line line;
    const enum read_status status = lines_next(lines, &line, error);
    if (status == READ_FAILED)
        return false;
    g_auto(GStrv) titles = g_strsplit(status == READ_OK ? line.text : "", ",", COLUMN_LIMIT);
    for (heading->count = 0; titles[heading->count]; heading->count++)
        heading->places[heading->count] = UNWANTED;
    for (int place = 0; names[place]; place++) {
        const bool is_optional = *names[place] == '?';
        size_t column = 0;
        while (titles[column] && strcmp(titles[column], names[place] + is_optional) != 0)
            column++;
        if (titles[column])
            heading->places[column] = place;
        else if (!is_optional)
            return lines_error(lines, error, "there is no column %s", names[place]);
    }
    return true;
}

static bool parse_row(char *text, const struct heading *heading, double *values)
{
    for (size_t column = 0; column < heading->count; column++) {
        const char *cell = strsep(&text, ",");
        if (!cell)
            return false;
        if (heading->places[column] == UNWANTED)
            continue;
        values[heading->places[column]] = NAN;
        if (*cell && !number_parse(cell + (*cell == 's'), &values[heading->places[column]]))
            return false;
    }
    return !text;
}

bool columns_read(const char *folder, const char *file, const char *const *names,
                  void (*take)(void *context, const double *values), void *context, struct error *error)
{
    g_autofree char *path = g_build_filename(folder, file + (*file == '?'), NULL);
    if (*file == '?' && !g_file_test(path, G_FILE_TEST_EXISTS))
        return true;
    struct lines *lines = lines_open(path, ROW_BYTES_LIMIT, error);
    if (!lines)
        return false;
    struct heading heading;
    struct line line;
    double values[COLUMN_LIMIT];
    for (size_t i = 0; i < COLUMN_LIMIT; i++)
        values[i] = NAN;
    enum read_status status = read_heading(lines, names, &heading, error) ? READ_OK : READ_FAILED;
    while (status == READ_OK && (status = lines_next(lines, &line, error)) == READ_OK) {
        if (parse_row(line.text, &heading, values)) {
            take(context, values);
        } else if (line.length) {
            lines_error(lines, error, "this is not a row of %zu numbers", heading.count);
            status = READ_FAILED;
        }
    }
    lines_close(lines);
    return status == READ_END;
}
