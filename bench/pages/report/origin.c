#include "bench/pages/report/origin.h"

#include "common/text/json.h"
#include "common/text/save.h"

#define EVAL_SOURCE "source.txt"

static const struct setting {
    const char *name;
    const char *off;       /* a value that goes without saying, as "0" and "none" do */
    const char *ousted_by; /* a setting that takes its place */
    bool is_path;
} SETTINGS[] = {
    {"logs", .is_path = true},
    {"avatars"},
    {"servers"},
    {"replication"},
    {"budget"},
    {"sync", .is_path = true},
    {"alloc", .ousted_by = "partition", .is_path = true},
    {"partition", .is_path = true},
    {"trace", .is_path = true},
    {"distribution", .ousted_by = "trace"},
    {"movement", .ousted_by = "trace", .is_path = true},
    {"world", .ousted_by = "trace"},
    {"aoi"},
    {"move-period"},
    {"lifetime"},
    {"work"},
    {"transport", "udp"},
    {"sites", .is_path = true},
    {"delay"},
    {"jitter"},
    {"loss"},
    {"bandwidth"},
    {"server-delay"},
    {"server-bandwidth"},
    {"bots-per-socket", "1"},
    {"duration"},
    {"seed"},
};

/* NULL if it is missing or off. */
static const char *value_in(char *const *lines, const char *name)
{
    g_autofree char *start = g_strconcat(name, " = ", NULL);
    for (; *lines; lines++)
        if (g_str_has_prefix(*lines, start)) {
            const char *value = *lines + strlen(start);
            return !strcmp(value, "0") || !strcmp(value, "none") ? NULL : value;
        }
    return NULL;
}

/* A scenario.ini has a value with spaces or odd characters as a C string. */
static char *unquoted(const char *value)
{
    if (*value != '"' || !g_str_has_suffix(value + 1, "\""))
        return g_strdup(value);
    g_autofree char *inner = g_strndup(value + 1, strlen(value) - 2);
    return g_strcompress(inner);
}

static bool is_tagged(const struct page *page, const char *name)
{
    for_each_item (tag, field_at(page->document, "tags"))
        if (!g_strcmp0(json_string_value(json_array_get(tag, 0)), name))
            return true;
    return false;
}

void page_setting_tags(struct page *page, const char *settings, const json_t *skipped)
{
    g_auto(GStrv) lines = g_strsplit(settings, "\n", -1);
    for (const struct setting *setting = SETTINGS; setting < SETTINGS + G_N_ELEMENTS(SETTINGS); setting++) {
        const char *value = value_in(lines, setting->name);
        if (!value || !g_strcmp0(value, setting->off) || json_object_get(skipped, setting->name) ||
            is_tagged(page, setting->name) || (setting->ousted_by && value_in(lines, setting->ousted_by)))
            continue;
        g_autofree char *plain = unquoted(value);
        g_autofree char *shown = setting->is_path ? g_path_get_basename(plain) : g_strdup(plain);
        page_tag(page, setting->name, "%s", shown);
    }
}

json_t *page_listing(struct page *page, const char *title, const char *settings)
{
    g_autoptr(GString) text = g_string_new(NULL);
    g_auto(GStrv) lines = g_strsplit(settings, "\n", -1);
    for (char **line = lines; *line; line++)
        if (**line && **line != '#')
            g_string_append_printf(text, "%s\n", *line);
    json_t *listing = page_block(page, "listing", title);
    json_object_set_new(listing, "text", json_text(text->str));
    return listing;
}

/* NULL if it cannot be read. */
static char *read_file(const char *folder, const char *name)
{
    g_autofree char *path = g_build_filename(folder, name, NULL);
    char *text = NULL;
    return g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL) ? text
                                                                                                     : NULL;
}

static void add_origin(struct page *page, const char *settings, const json_t *skipped, const char *caption)
{
    if (!settings) {
        page_remark(page, TONE_PLAIN, "The folder does not say which scenario this was.");
        return;
    }
    page_setting_tags(page, settings, skipped);
    page_section(page, "What was run");
    block_caption(page_listing(page, "", settings), "%s", caption);
}

void compare_origin(struct page *page, const json_t *summary, const char *folder)
{
    g_autofree char *sweep = read_file(folder, "sweep.txt");
    g_auto(GStrv) parts = g_strsplit(sweep ? sweep : "", "\nvariant = ", 3);
    const json_t *baseline = json_array_get(field_at(summary, "variants"), 0);
    json_auto_t *varied = json_pack("{sn}", "seed");
    json_object_update(varied, field_at(baseline, "options"));
    if (g_strv_length(parts) < 2) {
        add_origin(page, NULL, NULL, "");
    } else if (field_is(summary, "mode", "eval") && strstr(parts[0], "SHA-256")) {
        /* Given logfiles take the place of the scenario, and the evaluation's own settings follow that. */
        const char *own = strstr(parts[1], "\nneighbours = ");
        g_autofree char *settings = g_strconcat(parts[0], own, NULL);
        add_origin(page, settings, varied, "The logfiles that were evaluated.");
    } else {
        g_autofree char *settings = g_strconcat(parts[0], "\nvariant = ", parts[1], NULL);
        add_origin(page, settings, varied,
                   "The baseline's first run. Other variants differ in what they are named after and what "
                   "follows from it, and repeats in their seed.");
    }
}

void capacity_origin(struct page *page, const json_t *summary, const char *folder)
{
    const json_t *steps = field_at(summary, "steps"), *shown = json_array_get(steps, 0);
    const char *subject = field_string(summary, "find", "avatars");
    for_each_item (step, steps)
        if (field_number(step, subject) == field_number(summary, "answer"))
            shown = step;
    g_autofree char *name = g_build_filename(field_string(shown, "folder", ""), "scenario.ini", NULL);
    g_autofree char *settings = read_file(folder, name);
    g_autofree char *caption =
        g_strdup_printf("The scenario of the step with %s %s.", SHOWN(shown, subject), subject);
    json_auto_t *searched = json_pack("{sn sn sn}", "avatars", "servers", "world");
    add_origin(page, settings, searched, caption);
}

void eval_origin(struct page *page, const json_t *summary, const char *folder)
{
    (void)summary;
    g_autofree char *settings = read_file(folder, EVAL_SOURCE);
    json_auto_t *replaced =
        json_pack("{sn sn sn sn sn sn}", "avatars", "servers", "alloc", "aoi", "sync", "replication");
    add_origin(page, settings, replaced,
               "The logfiles that were evaluated, and the scenario that made them if their folder had one.");
}

bool eval_origin_write(char *const *paths, const char *folder, struct error *error)
{
    g_autoptr(GString) text = g_string_new(NULL);
    for (; *paths; paths++) {
        g_autofree char *scenario = read_file(*paths, "scenario.ini");
        g_string_append_printf(text, "logs = %s\n%s", *paths, scenario ? scenario : "");
    }
    return text_save(folder, EVAL_SOURCE, text->str, error);
}
