#include "common/text/rows.h"
#include "tests/support/testing.h"

/* Each row as "LINE:CELL|CELL", or the error. */
static const char *rows_of(const char *contents)
{
    struct error error;
    struct lines *lines = lines_open(scratch_file("table", contents), 1 << 20, &error);
    struct rows *rows = rows_open(lines, &error);
    const struct row *row;
    const char *text = "";
    enum read_status status;
    while ((status = rows_next(rows, &row, &error)) == READ_OK) {
        text = text_printf("%s%s%u:", text, *text ? " " : "", (unsigned)row->line);
        for (size_t i = 0; i < row_width(row); i++)
            text = text_printf("%s%s%s", text, i ? "|" : "", row_cell(row, i));
    }
    rows_close(rows);
    lines_close(lines);
    return status == READ_END ? text : text_printf("%s", error.message);
}

static void the_separator_is_found(void **state)
{
    (void)state;
    assert_string_equal(rows_of(",East US,West US\nEast US,,10\nWest US,11,\n"),
                        "1:|East US|West US 2:East US||10 3:West US|11|");
    assert_string_equal(rows_of("\xef\xbb\xbfTrips, in ms\r\n\r\n;;\r\n a ;1,5;\"2,5\"\r\n"),
                        "1:Trips, in ms 4:a|1,5|2,5");
    assert_string_equal(rows_of("0,5  1,5\r1,5\t0,5 \r2,5 3\r"), "1:0,5|1,5 2:1,5|0,5 3:2,5|3");
    assert_string_equal(rows_of("sep=!\n1,2!3,4\n"), "2:1,2|3,4");
    assert_string_equal(rows_of(""), "");
}

static void quotes_may_span_lines_but_must_close(void **state)
{
    (void)state;
    assert_string_equal(rows_of("# 5\" or \"so\n1,2,\"a\nb\"\n3,4,c\n"),
                        "1:# 5\" or \"so 2:1|2|a\nb 4:3|4|c");
    assert_contains(rows_of("1,2,3\n1,\"2,3\n4,5,6\n"), "opens in line 2");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_separator_is_found),
        cmocka_unit_test(quotes_may_span_lines_but_must_close),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
