#include "bench/pages/report/figure.h"
#include "bench/pages/report/kinds.h"

static const struct measure {
    const char *key, *title, *unit;
    double scale;
    bool is_drawn;
} MEASURES[] = {
    {"missed_share", "Missed deliveries", "%", 100, true},
    {"last_ack_p99_ms", "Last ACK p99", "ms", 1},
    {"response_p99_ms", "Response p99", "ms", 1},
    {"position_error", "Position error", "world units", 1},
    {"known_share", "Neighbours known", "%", 100},
    {"cpu_percent", "Server CPU", "%", 1, true},
    {"bots_cpu_percent", "Bots CPU", "%", 1, true},
    {"deliveries_per_s", "Deliveries", "per s", 1, true},
    {"client_bytes_per_s", "To clients", "kB per s", 1e-3},
    {"hold_ms", "Hold", "ms", 1},
};

static const char *subject_of(const json_t *summary)
{
    return field_string(summary, "find", "avatars");
}

/* A simulation has no CPU figures, for one. */
static bool was_measured(const json_t *steps, const struct measure *measure)
{
    for (size_t i = 0; i < json_array_size(steps); i++)
        if (json_is_number(field_at(json_array_get(steps, i), measure->key)))
            return true;
    return false;
}

static void add_heading(struct page *page, const json_t *summary)
{
    const json_t *sentences = field_at(summary, "verdict"),
                 *first = json_array_get(field_at(summary, "steps"), 0);
    const char *headline = json_string_value(json_array_get(sentences, 0));
    const char *kind = field_at(summary, "machine")          ? "Predicted capacity"
                       : field_is_true(summary, "simulated") ? "Simulated capacity search"
                                                             : "Capacity search";
    if (!strcmp(subject_of(summary), "servers"))
        page_title(page, kind, "The fewest servers for %s avatars", SHOWN(first, "avatars"));
    else
        page_title(page, kind, "The most avatars on %s",
                   readable_count(field_number(first, "servers"), "server").text);
    for_each_item (requirement, field_at(first, "requirements"))
        page_tag(page, "require", "%s", field_string(requirement, "rule", ""));
    const bool is_exact = !json_is_string(field_at(summary, "bound"));
    page_verdict(page,
                 !field_is_true(summary, "passed") ? TONE_BAD
                 : is_exact                        ? TONE_GOOD
                                                   : TONE_WARNING,
                 headline ? headline : "", "%s", "");
    page_remarks_from(page, TONE_PLAIN, sentences, 1);
    page_remarks(page, TONE_BAD, field_at(summary, "problems"));
}

static void add_steps(struct page *page, const json_t *steps)
{
    page_section(page, "Steps");
    json_t *table = page_table(page, "");
    table_column(table, "Result", NULL);
    table_column(table, "Avatars", "");
    table_column(table, "Servers", "");
    for (const struct measure *measure = MEASURES; measure < MEASURES + G_N_ELEMENTS(MEASURES); measure++)
        if (was_measured(steps, measure))
            table_column(table, measure->title, measure->unit);
    for_each_item (step, steps) {
        json_t *row = table_row(table, false);
        cell_tone(row_text(row, "%s", field_string(step, "cause", "pass")),
                  field_is_true(step, "passed") ? TONE_GOOD : TONE_BAD);
        row_number(row, field_number(step, "avatars"));
        row_number(row, field_number(step, "servers"));
        for (const struct measure *measure = MEASURES; measure < MEASURES + G_N_ELEMENTS(MEASURES); measure++)
            if (was_measured(steps, measure))
                row_number(row, measure->scale * field_number(step, measure->key));
    }
    block_caption(table, "In the order tried. A step that failed names what ran out. CPU, rates and hold are "
                         "the highest of any server.");
}

/* `values` has one for each step. */
static json_t *draw_steps(struct page *page, const json_t *summary, struct figure description,
                          const double *values)
{
    description.x = (struct axis){strcmp(subject_of(summary), "servers") != 0 ? "Avatars" : "Servers"};
    json_t *figure = page_figure(page, &description);
    json_t *passed = figure_series(figure, "passed", palette_colour(2), STROKE_DOTS);
    json_t *failed = figure_series(figure, "failed", palette_colour(3), STROKE_RINGS);
    size_t missing = 0;
    for_each_numbered (index, step, field_at(summary, "steps")) {
        series_point(field_is_true(step, "passed") ? passed : failed, field_number(step, subject_of(summary)),
                     values[index]);
        missing += isnan(values[index]) != 0;
    }
    figure_mark(figure, field_number(summary, "answer"), SHOWN(summary, "answer"));
    if (missing)
        block_caption(figure, "%zu of the steps had no such figure, and have no point.", missing);
    return figure;
}

static void draw_requirement(struct page *page, const json_t *summary, size_t which, double *values)
{
    const json_t *steps = field_at(summary, "steps");
    const json_t *first = json_array_get(field_at(json_array_get(steps, 0), "requirements"), which);
    double largest = 0;
    for (size_t i = 0; i < json_array_size(steps); i++) {
        values[i] =
            field_number(json_array_get(field_at(json_array_get(steps, i), "requirements"), which), "value");
        largest = fmax(largest, field_number(json_array_get(steps, i), subject_of(summary)));
    }
    g_autofree char *name = g_strdup_printf("requirement-%zu", which + 1);
    const struct figure description = {name, field_string(first, "rule", ""),
                                       .y = {field_string(first, "path", "")}};
    json_t *limit =
        figure_series(draw_steps(page, summary, description, values), "limit", COLOUR_NEUTRAL, STROKE_DASHED);
    series_point(limit, 0, field_number(first, "limit"));
    series_point(limit, largest, field_number(first, "limit"));
}

bool capacity_page(struct page *page, const json_t *summary, const char *folder, struct error *error)
{
    (void)folder, (void)error;
    const json_t *steps = field_at(summary, "steps");
    add_heading(page, summary);
    add_steps(page, steps);
    page_section(page, "At each size");
    g_autofree double *values = g_new0(double, json_array_size(steps) + 1);
    for (size_t i = 0; i < json_array_size(field_at(json_array_get(steps, 0), "requirements")); i++)
        draw_requirement(page, summary, i, values);
    for (const struct measure *measure = MEASURES; measure < MEASURES + G_N_ELEMENTS(MEASURES); measure++) {
        for (size_t i = 0; i < json_array_size(steps); i++)
            values[i] = measure->scale * field_number(json_array_get(steps, i), measure->key);
        if (measure->is_drawn && was_measured(steps, measure))
            draw_steps(page, summary,
                       (struct figure){measure->key, measure->title, .y = {measure->title, measure->unit}},
                       values);
    }
    return true;
}
