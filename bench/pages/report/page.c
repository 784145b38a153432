#include "bench/pages/report/page.h"
#include "common/text/format.h"
#include "common/text/json.h"

static const char *const TONE_NAMES[] = {"plain", "good", "warning", "bad"};

static json_t *append(json_t *object, const char *key, json_t *item)
{
    json_array_append_new(field_at(object, key), item);
    return item;
}

void page_open(struct page *page)
{
    *page = (struct page){.document = json_pack("{ss s[] s{s[]} s[] s[]}", "version", DVE_VERSION, "tags",
                                                "verdict", "remarks", "tiles", "sections"),
                          .figures = json_array()};
}

void page_clear(struct page *page)
{
    json_decref(page->document);
    json_decref(page->figures);
    *page = (struct page){0};
}

json_t *page_text(const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    for (char *at = text; *at; at++)
        *at = g_ascii_iscntrl(*at) ? ' ' : *at;
    return json_text(text);
}

void page_title(struct page *page, const char *kind, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_object_update_new(page->document,
                           json_pack("{ss so}", "kind", kind, "title", page_text("%s", text)));
}

void page_tag(struct page *page, const char *name, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    append(page->document, "tags", json_pack("[oo]", page_text("%s", name), page_text("%s", text)));
}

void page_verdict(struct page *page, enum tone tone, const char *label, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_object_update_new(field_at(page->document, "verdict"),
                           json_pack("{ss so so}", "tone", TONE_NAMES[tone], "label", page_text("%s", label),
                                     "text", page_text("%s", text)));
}

void page_overrule(struct page *page, const char *label)
{
    const json_t *verdict = field_at(page->document, "verdict");
    const char *before = field_string(verdict, "label", "");
    if (!field_is(verdict, "tone", TONE_NAMES[TONE_BAD]))
        page_verdict(page, TONE_BAD, label, "%s%s %s", before, g_str_has_suffix(before, ":") ? "" : ".",
                     field_string(verdict, "text", ""));
}

void page_remark(struct page *page, enum tone tone, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    /* Bad news comes first. */
    json_t *remarks = field_at(page->document, "verdict.remarks");
    size_t at = tone == TONE_BAD ? 0 : json_array_size(remarks);
    while (field_is(json_array_get(remarks, at), "tone", TONE_NAMES[TONE_BAD]))
        at++;
    json_array_insert_new(remarks, at,
                          json_pack("{ss so}", "tone", TONE_NAMES[tone], "text", page_text("%s", text)));
}

void page_remarks_from(struct page *page, enum tone tone, const json_t *texts, size_t first)
{
    for (size_t i = first; i < json_array_size(texts); i++)
        if (json_is_string(json_array_get(texts, i)))
            page_remark(page, tone, "%s", json_string_value(json_array_get(texts, i)));
}

void page_remarks(struct page *page, enum tone tone, const json_t *texts)
{
    page_remarks_from(page, tone, texts, 0);
}

void page_tile(struct page *page, const char *label, double value, const char *unit, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    append(page->document, "tiles",
           json_pack("{so ss ss so}", "label", page_text("%s", label), "value", readable(value).text, "unit",
                     isfinite(value) ? unit : "", "detail", page_text("%s", text)));
}

void page_section(struct page *page, const char *title)
{
    page->blocks = json_array();
    append(page->document, "sections",
           json_pack("{so so}", "title", page_text("%s", title), "blocks", page->blocks));
}

json_t *page_block(struct page *page, const char *type, const char *title)
{
    json_t *block = json_pack("{ss so ss}", "type", type, "title", page_text("%s", title), "caption", "");
    json_array_append_new(page->blocks, block);
    return block;
}

void block_caption(json_t *block, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    json_auto_t *added = page_text("%s", text);
    const char *before = field_string(block, "caption", "");
    json_object_set_new(block, "caption",
                        json_sprintf("%s%s%s", before, *before ? " " : "", json_string_value(added)));
}

json_t *page_facts(struct page *page, const char *title)
{
    json_t *facts = page_block(page, "facts", title);
    json_object_set_new(facts, "items", json_array());
    return facts;
}

void facts_add(json_t *facts, const char *name, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    append(facts, "items", json_pack("[oo]", page_text("%s", name), page_text("%s", text)));
}

json_t *page_table_of(struct page *page, const char *title, json_t *contents)
{
    json_t *table = page_block(page, "table", title);
    json_object_update_new(table, contents);
    return table;
}

json_t *page_table(struct page *page, const char *title)
{
    return page_table_of(page, title, json_pack("{s[] s[]}", "columns", "rows"));
}

void table_column(json_t *table, const char *title, const char *unit)
{
    append(table, "columns", json_pack("{so ss?}", "title", page_text("%s", title), "unit", unit));
}

json_t *table_row(json_t *table, bool is_total)
{
    return append(table, "rows", json_pack("{sb s[]}", "total", is_total, "cells"));
}

json_t *row_text(json_t *row, const char *format, ...)
{
    FORMAT_ARGUMENTS(format, text);
    return append(row, "cells", json_pack("{so}", "text", page_text("%s", text)));
}

json_t *row_number(json_t *row, double number)
{
    return row_text(row, "%s", readable(number).text);
}

json_t *row_spread(json_t *row, double number, double margin)
{
    if (!(margin > 0))
        return row_number(row, number);
    return margin < 9.95 ? row_text(row, "%s \u00b1 %#.2g", readable(number).text, margin)
                         : row_text(row, "%s \u00b1 %s", readable(number).text, readable(round(margin)).text);
}

void cell_tone(json_t *cell, enum tone tone)
{
    json_object_set_new(cell, "tone", json_string(TONE_NAMES[tone]));
}

void cell_colour(json_t *cell, struct colour colour)
{
    json_object_set_new(cell, "colour", json_string(colour.text));
}
