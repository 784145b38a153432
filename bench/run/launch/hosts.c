#include "bench/run/launch/hosts.h"

#include "common/base/limits.h"
#include "common/text/lines.h"

#define NAME_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "._-"
#define LINE_FORM "[user@]host [main] [servers[=N]] [bots] [address=ADDR] [bin=FOLDER]"

enum {
    LINE_LIMIT = 8192,
};

static void free_host(void *item)
{
    struct host *host = item;
    g_free(host->name);
    g_free(host->address);
    g_free(host->bin);
    g_ptr_array_unref(host->cores);
    g_free(host);
}

GPtrArray *hosts_new(void)
{
    return g_ptr_array_new_with_free_func(free_host);
}

struct host *hosts_add(GPtrArray *hosts, const char *name)
{
    struct host *host = g_new(struct host, 1);
    *host = (struct host){.name = g_strdup(name), .cores = g_ptr_array_new_with_free_func(g_free)};
    g_ptr_array_add(hosts, host);
    return host;
}

struct host *hosts_find(const GPtrArray *hosts, const char *name)
{
    for (guint i = 0; i < hosts->len; i++) {
        struct host *host = hosts->pdata[i];
        if (!g_ascii_strcasecmp(host->name, name))
            return host;
    }
    return NULL;
}

static bool is_word_of(const char *text, const char *characters)
{
    return *text && *text != '-' && !text[strspn(text, characters)];
}

/* A host name or an IP address, less any brackets; NULL if it is neither. */
static char *plain_host(const char *text)
{
    const bool bracketed = text[0] == '[' && g_str_has_suffix(text, "]");
    g_autofree char *plain = bracketed ? g_strndup(text + 1, strlen(text) - 2) : g_strdup(text);
    g_autofree char *unscoped = g_strndup(plain, strcspn(plain, "%"));
    const bool valid = strchr(plain, ':')
                           ? g_hostname_is_ip_address(unscoped) && is_word_of(plain, NAME_CHARACTERS ":%")
                           : is_word_of(plain, NAME_CHARACTERS);
    return valid ? g_steal_pointer(&plain) : NULL;
}

static struct host *take_name(GPtrArray *hosts, const char *word, struct error *error)
{
    const char *at = strrchr(word, '@');
    g_autofree char *user = g_strndup(word, at ? (size_t)(at + 1 - word) : 0);
    g_autofree char *machine = plain_host(at ? at + 1 : word);
    if (!machine || (at && (at == word || !is_word_of(user, NAME_CHARACTERS "@")))) {
        error_set(error, STATUS_BAD_INPUT, "'%s' is not a host name or address%s", word,
                  strchr(word, ':') ? "; a port belongs in your ssh configuration" : "");
        return NULL;
    }
    g_autofree char *name = g_strconcat(user, machine, NULL);
    struct host *host = hosts_find(hosts, name);
    if (!host && hosts->len == HOST_LIMIT) {
        error_set(error, STATUS_BAD_INPUT, "there are more than %d hosts", HOST_LIMIT);
        return NULL;
    }
    return host ? host : hosts_add(hosts, name);
}

static bool set_once(char **field, const char *key, const char *value, struct error *error)
{
    if (*field && strcmp(*field, value))
        return error_input(error, "this host already has %s=%s", key, *field);
    if (!*field)
        *field = g_strdup(value);
    return true;
}

static bool take_setting(struct host *host, const char *key, const char *value, struct error *error)
{
    if (!strcmp(key, "bin") && *value)
        return set_once(&host->bin, key, value, error);
    if (!strcmp(key, "address")) {
        g_autofree char *address = plain_host(value);
        if (!address)
            return error_input(error, "address= takes a host name or an IP address with no port, not '%s'",
                               value);
        return set_once(&host->address, key, address, error);
    }
    if (strcmp(key, "servers"))
        return error_input(error, "cannot understand '%s=%s'; a line is " LINE_FORM, key, value);
    guint64 count;
    if (!g_ascii_string_to_unsigned(value, 10, 1, SERVER_LIMIT, &count, NULL))
        return error_input(error, "servers= takes a number from 1 to %d, not '%s'", SERVER_LIMIT, value);
    host->fixed_servers = MIN(host->fixed_servers + (uint32_t)count, SERVER_LIMIT);
    return true;
}

static bool take_word(struct host *host, const char *word, struct error *error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *key = g_ascii_strdown(word, equals ? equals - word : -1);
    if (equals)
        return take_setting(host, key, equals + 1, error);
    if (!strcmp(key, "main"))
        host->main = true;
    else if (!strcmp(key, "servers") || !strcmp(key, "server"))
        host->servers = true;
    else if (!strcmp(key, "bots") || !strcmp(key, "bot"))
        host->bots = true;
    else
        return error_input(error, "cannot understand '%s'; a line is " LINE_FORM, word);
    return true;
}

/* Outside quotes: ends the line at a comment, and turns commas and semicolons into spaces. */
static void blank_separators(char *line)
{
    char quote = 0;
    for (char *c = line; *c; c++) {
        if (*c == '\\' && c[1] && quote != '\'')
            c++;
        else if (quote)
            quote = *c == quote ? 0 : quote;
        else if (*c == '"' || *c == '\'')
            quote = *c;
        else if (*c == ',' || *c == ';')
            *c = ' ';
        else if (*c == '#') {
            *c = '\0';
            return;
        }
    }
}

static bool has_two_mains(const GPtrArray *hosts)
{
    unsigned mains = 0;
    for (guint i = 0; i < hosts->len; i++)
        mains += ((const struct host *)hosts->pdata[i])->main;
    return mains > 1;
}

bool hosts_take_line(GPtrArray *hosts, char *line, struct error *error)
{
    blank_separators(line);
    if (!*g_strstrip(line))
        return true;
    g_autoptr(GRegex) setting =
        g_regex_new("(\\s(?:servers|address|bin))\\s*=\\s*", G_REGEX_CASELESS | G_REGEX_RAW, 0, NULL);
    g_autofree char *tight = g_regex_replace(setting, line, -1, 0, "\\1=", 0, NULL);
    g_auto(GStrv) words = NULL;
    if (!g_shell_parse_argv(tight, NULL, &words, NULL))
        return error_input(error, "a quote is not closed");
    struct host *host = take_name(hosts, words[0], error);
    if (!host)
        return false;
    for (char **word = words + 1; *word; word++)
        if (!take_word(host, *word, error))
            return false;
    return !host->main || !has_two_mains(hosts) || error_input(error, "another host is already `main`");
}

static bool visit_line(void *hosts, char *text, G_GNUC_UNUSED uint64_t number, struct error *error)
{
    return hosts_take_line(hosts, text, error);
}

bool hosts_read(GPtrArray *hosts, const char *path, struct error *error)
{
    return lines_visit(path, LINE_LIMIT, visit_line, hosts, error) &&
           (hosts->len || error_input(error, "%s names no host; a line is " LINE_FORM, path));
}
