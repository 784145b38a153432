#include "bench/support/output/sheet.h"

#include <math.h>

#include "bench/support/output/folder.h"

sheet *sheet_new(unsigned label_columns)
{
    sheet *cells = g_new(sheet, 1);
    *cells = (sheet){g_ptr_array_new_with_free_func((GDestroyNotify)g_ptr_array_unref), label_columns, 2};
    sheet_row(cells);
    return cells;
}

void sheet_free(sheet *cells)
{
    g_ptr_array_unref(cells->rows);
    g_free(cells);
}

void sheet_row(sheet *cells)
{
    g_ptr_array_add(cells->rows, g_ptr_array_new_with_free_func(g_free));
}

void sheet_cell(sheet *cells, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_ptr_array_add(cells->rows->pdata[cells->rows->len - 1], g_strdup_vprintf(format, arguments));
    va_end(arguments);
}

void sheet_cells(sheet *cells, const char *const *texts)
{
    for (; *texts; texts++)
        sheet_cell(cells, "%s", *texts);
}

void sheet_number(sheet *cells, double number)
{
    if (isnan(number))
        sheet_cell(cells, "%s", "");
    else
        sheet_cell(cells, "%.15g", number);
}

static guint column_count(const sheet *cells)
{
    return ((const GPtrArray *)cells->rows->pdata[0])->len;
}

/* A short row ends in empty cells. */
static const char *cell_at(const sheet *cells, guint row, guint column)
{
    const GPtrArray *line = cells->rows->pdata[row];
    return column < line->len ? line->pdata[column] : "";
}

void sheet_append_text(const sheet *cells, GString *out)
{
    g_autofree glong *widths = g_new0(glong, column_count(cells) + 1);
    for (guint row = 0; row < cells->rows->len; row++)
        for (guint column = 0; column < column_count(cells); column++)
            widths[column] = MAX(widths[column], g_utf8_strlen(cell_at(cells, row, column), -1));
    for (guint row = 0; row < cells->rows->len; row++) {
        g_autoptr(GString) line = g_string_new(NULL);
        for (guint column = 0; column < column_count(cells); column++) {
            const char *cell = cell_at(cells, row, column);
            const int gap = (int)(widths[column] - g_utf8_strlen(cell, -1));
            const bool is_note = cells->ends_in_note && column + 1 == column_count(cells);
            const int before = column < cells->label_columns || is_note ? 0 : gap;
            g_string_append_printf(line, "%*s%s%*s", before, "", cell, gap - before + cells->gap, "");
        }
        g_string_append_printf(out, "%s\n", g_strchomp(line->str));
    }
}

void sheet_print(const sheet *cells, FILE *out)
{
    g_autoptr(GString) text = g_string_new(NULL);
    sheet_append_text(cells, text);
    fputs(text->str, out);
}

char *sheet_csv(const sheet *cells)
{
    GString *out = g_string_new(NULL);
    for (guint row = 0; row < cells->rows->len; row++)
        for (guint column = 0; column < column_count(cells); column++) {
            csv_append_cell(out, cell_at(cells, row, column));
            g_string_append_c(out, column + 1 < column_count(cells) ? ',' : '\n');
        }
    return g_string_free(out, FALSE);
}

void markdown_append_text(GString *out, const char *text)
{
    for (; *text; text++) {
        if (*text == '<' || *text == '&')
            g_string_append(out, *text == '<' ? "&lt;" : "&amp;");
        else if (strchr("\\`*_[]|~$", *text))
            g_string_append_printf(out, "\\%c", *text);
        else
            g_string_append_c(out, g_ascii_iscntrl(*text) ? ' ' : *text);
    }
}

void sheet_append_markdown(const sheet *cells, GString *out)
{
    for (guint row = 0; row < cells->rows->len; row++) {
        for (guint column = 0; column < column_count(cells); column++) {
            g_string_append(out, column ? " | " : "| ");
            markdown_append_text(out, cell_at(cells, row, column));
        }
        g_string_append(out, " |\n");
        if (row)
            continue;
        for (guint column = 0; column < column_count(cells); column++)
            g_string_append(out, column < cells->label_columns ? "|---" : "|--:");
        g_string_append(out, "|\n");
    }
}
