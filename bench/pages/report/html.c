#include "bench/pages/report/html.h"

#include <glib.h>

#include "bench/support/output/fields.h"

#include "page.inc"

/* In JSON a "<" can only be within a string, and escaped it cannot end a script element. */
static int append_escaped(const char *piece, size_t size, void *text)
{
    for (const char *mark; (mark = memchr(piece, '<', size)); piece = mark + 1) {
        g_string_append(g_string_append_len(text, piece, mark - piece), "\\u003c");
        size -= (size_t)(mark + 1 - piece);
    }
    g_string_append_len(text, piece, (gssize)size);
    return 0;
}

static void append_document(GString *text, const json_t *document)
{
    json_dump_callback(document, append_escaped, text, JSON_COMPACT | JSON_REAL_PRECISION(14));
}

char *json_of_page(const json_t *document)
{
    GString *text = g_string_new(NULL);
    append_document(text, document);
    return g_string_free(text, FALSE);
}

char *html_of_page(const json_t *document)
{
    g_autofree char *title = g_markup_escape_text(field_string(document, "title", ""), -1);
    g_autofree char *verdict = g_markup_printf_escaped("%s. %s", field_string(document, "verdict.label", ""),
                                                       field_string(document, "verdict.text", ""));
    GString *html = g_string_new(NULL);
    g_string_printf(
        html,
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
        "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
        "<link rel=\"icon\" href=\"data:,\">\n<title>%s</title>\n<style>\n%s</style>\n"
        "<noscript><h1>%s</h1><p>%s</p><p>The tables and figures need JavaScript.</p></noscript>\n"
        "<main></main>\n<script id=\"page\" type=\"application/json\">",
        title, PAGE_STYLE, title, verdict);
    append_document(html, document);
    g_string_append_printf(html,
                           "</script>\n<script>%s</script>\n<script type=\"module\">%s</script>\n</html>\n",
                           CHART_SCRIPT, PAGE_SCRIPT);
    return g_string_free(html, FALSE);
}
