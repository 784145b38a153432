/* The option `class`, from text and back: NAME share=30% KEY=VALUE... */
#include "common/scenario/classes.h"
#include "common/scenario/paths.h"
#include "common/scenario/settings.h"
#include "common/text/suggest.h"
#include "common/text/units.h"

#define EXAMPLE "'mobile share=30% delay=80ms'"

/* The name, and then each key and its value. A value runs up to the next key, so it may have spaces. */
static GStrv split_class(const char *text)
{
    g_autofree char *padded = g_strconcat(" ", text, NULL);
    GStrv words = g_regex_split_simple("[ \t,;:]++([\\w-]++)[ \t]*+=", padded, G_REGEX_RAW, 0);
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (GStrv word = words; *word; word++) {
        char *bare = g_strstrip(*word);
        const size_t length = strlen(bare);
        if (length >= 2 && strchr("\"'", *bare) && bare[length - 1] == *bare) {
            bare[length - 1] = '\0';
            bare++;
        }
        g_strv_builder_add(builder, bare);
    }
    if (g_strv_length(words) % 2 == 0)
        g_strv_builder_add(builder, "");
    g_strfreev(words);
    return g_strv_builder_end(builder);
}

/* A name is part of paths such as classes.mobile.asr_ms.p99, where a number would be an index. */
static bool check_name(const char *name, struct error *error)
{
    if (!*name)
        return error_input(error, "a class begins with its name, as in %s", EXAMPLE);
    if (strpbrk(name, " \t"))
        return error_input(error, "'%s' is not one name followed by KEY=VALUE pairs, as in %s", name,
                           EXAMPLE);
    if (!g_regex_match_simple("^[A-Za-z][A-Za-z0-9_-]*\\z", name, G_REGEX_RAW, 0) ||
        strlen(name) > CLASS_NAME_LIMIT)
        return error_input(error,
                           "'%s' cannot name a class: use a letter, then letters, digits, - or _, %d at most",
                           name, CLASS_NAME_LIMIT);
    if (!g_ascii_strcasecmp(name, DEFAULT_CLASS_NAME))
        return error_input(error, "the name '%s' is kept for the avatars that are in no class", name);
    return true;
}

static struct avatar_class *find_or_add(struct scenario *scenario, const char *name, struct error *error)
{
    for (uint32_t i = 0; i < scenario->class_count; i++)
        if (!g_ascii_strcasecmp(scenario->classes[i].name, name))
            return &scenario->classes[i];
    if (scenario->class_count == CLASS_LIMIT) {
        error_set(error, STATUS_BAD_INPUT, "a scenario has at most %d classes", CLASS_LIMIT);
        return NULL;
    }
    scenario->classes = g_renew(struct avatar_class, scenario->classes, scenario->class_count + 1);
    struct avatar_class *class = &scenario->classes[scenario->class_count++];
    *class = (struct avatar_class){.share = NAN, .sees = true, .values = scenario_new()};
    g_strlcpy(class->name, name, sizeof class->name);
    return class;
}

/* The key as it is properly spelt; NULL if there is none such. */
static const char *find_key(char *given, struct error *error)
{
    const char *names[2 + 32] = {"share", "sees"};
    for (size_t i = 0; i < CLASS_KEY_COUNT; i++)
        names[2 + i] = CLASS_KEYS[i].name;
    const char *const *name = suggest_find_row(names, 2 + CLASS_KEY_COUNT, sizeof *names, "key",
                                               g_strdelimit(given, "_", '-'), error);
    return name ? *name : NULL;
}

static bool set_key(struct avatar_class *class, const char *key, const char *value, struct error *error)
{
    if (!*value)
        return error_input(error, "the value is missing");
    if (!strcmp(key, "share"))
        return units_parse_share(value, &class->share, error);
    if (!strcmp(key, "sees"))
        return option_parse_switch(value, &class->sees, error);
    const struct scenario_option *option = option_find(key, error);
    if (option->automatic && option_is_reset(option, value)) {
        class->given &= ~class_key_bit(key);
        return true;
    }
    class->given |= class_key_bit(key);
    return option->type->parse(option, value, class->values, error);
}

/* A class that is there already takes the new keys, so that a flag can change a file's class. */
static bool parse_class(const struct scenario_option *option, const char *text, struct scenario *scenario,
                        struct error *error)
{
    (void)option;
    g_auto(GStrv) words = split_class(text);
    struct avatar_class *class = check_name(words[0], error) ? find_or_add(scenario, words[0], error) : NULL;
    if (!class)
        return false;
    g_autoptr(GHashTable) seen = g_hash_table_new(g_str_hash, g_str_equal);
    for (GStrv pair = words + 1; *pair; pair += 2) {
        const char *key = find_key(pair[0], error);
        if (!key)
            return error_context(error, "%s", class->name);
        if (!g_hash_table_add(seen, (char *)key))
            return error_input(error, "%s: %s is given twice", class->name, key);
        if (!set_key(class, key, pair[1], error))
            return error_context(error, "%s: %s", class->name, key);
    }
    return true;
}

static void format_classes(const struct scenario_option *option, const struct scenario *scenario,
                           GPtrArray *texts)
{
    (void)option;
    for (uint32_t i = 0; i < scenario->class_count; i++) {
        const struct avatar_class *class = &scenario->classes[i];
        GString *text = g_string_new(class->name);
        g_string_append_printf(text, " share=%s", units_share_text(class->share).text);
        for (size_t key = 0; key < CLASS_KEY_COUNT; key++) {
            if (!(class->given >> key & 1))
                continue;
            struct error impossible;
            const struct scenario_option *own = option_find(CLASS_KEYS[key].name, &impossible);
            g_autoptr(GPtrArray) values = g_ptr_array_new_with_free_func(g_free);
            own->type->format(own, class->values, values);
            g_string_append_printf(text, " %s=%s", own->name, (const char *)values->pdata[0]);
        }
        g_string_append(text, class->sees ? "" : " sees=off");
        g_ptr_array_add(texts, g_string_free(text, FALSE));
    }
}

/* A movement may be the path of a plug-in. */
static char *anchor_class(const struct scenario_option *option, const char *text, const char *folder,
                          struct error *error)
{
    (void)option, (void)error;
    g_auto(GStrv) words = split_class(text);
    g_autoptr(GString) anchored = g_string_new(words[0]);
    bool has_path = false;
    for (GStrv pair = words + 1; *pair; pair += 2) {
        const bool is_path = !g_ascii_strcasecmp(pair[0], "movement") && path_names_plugin(pair[1]);
        g_autofree char *value = is_path ? path_anchor(pair[1], folder) : g_strdup(pair[1]);
        g_string_append_printf(anchored, " %s=%s", pair[0], value);
        has_path |= is_path;
    }
    return g_strdup(has_path ? anchored->str : text);
}

const struct option_type CLASS_OPTION = {parse_class, format_classes, anchor_class, .repeats = true};

static bool gives_share(const char *text)
{
    g_auto(GStrv) words = split_class(text);
    for (GStrv pair = words + 1; *pair; pair += 2)
        if (!g_ascii_strcasecmp(*pair, "share"))
            return true;
    return false;
}

/* Within one file, or among the flags, a class that comes again with a share is most likely a slip. */
static bool check_repeats(const scenario_draft *draft, const struct setting *last, struct error *error)
{
    g_autoptr(GHashTable) later = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (guint i = draft->settings->len; i--;) {
        const struct setting *setting = &g_array_index(draft->settings, struct setting, i);
        if (setting->option != last->option)
            continue;
        if (option_is_reset(setting->option, setting->text))
            break;
        g_auto(GStrv) words = split_class(setting->text);
        char *name = g_ascii_strdown(words[0], -1);
        const struct setting *twin = g_hash_table_lookup(later, name);
        g_hash_table_insert(later, name, (void *)setting);
        if (twin && twin->layer == setting->layer && gives_share(twin->text))
            return error_input(error, "%s: the class %s is given twice", twin->origin, words[0]);
    }
    return true;
}

/* A key follows the rules of its option: it may need another option, or give way to one. */
static bool check_keys(struct avatar_class *class, const scenario_draft *draft, const struct setting *last,
                       struct error *error)
{
    for (size_t key = 0; key < CLASS_KEY_COUNT; key++) {
        if (!(class->given >> key & 1))
            continue;
        const struct scenario_option *option = option_find(CLASS_KEYS[key].name, error);
        const bool lacks = option->needs && !draft_setting(draft, option->needs);
        if (!lacks && !(option->replaced_by && draft_setting(draft, option->replaced_by)))
            continue;
        const char *other = lacks ? option->needs : option->replaced_by;
        if (!draft_overrules(draft, other, last))
            return error_input(error, "%s: %s has no effect %s %s", class->name, option->name,
                               lacks ? "without" : "with a", other);
        class->given &= ~(1U << key);
    }
    return true;
}

bool classes_complete(struct scenario *scenario, const scenario_draft *draft, struct error *error)
{
    const struct setting *last = draft_setting(draft, "class");
    if (!last)
        return true;
    if (!check_repeats(draft, last, error))
        return false;
    for (uint32_t i = 0; i < scenario->class_count; i++) {
        struct avatar_class *class = &scenario->classes[i];
        if (isnan(class->share))
            return error_input(error, "the class %s needs a share, as in '%s share=30%%'", class->name,
                               class->name);
        if (!check_keys(class, draft, last, error))
            return error_context(error, "class");
    }
    /* Thirds that were rounded up in the ninth place still make a whole. */
    const double left = class_share(scenario, scenario->class_count);
    if (left < -1e-7)
        return error_input(error, "the shares of the classes add up to %.8g%%, which is more than 100%%",
                           100 * (1 - left));
    return true;
}
