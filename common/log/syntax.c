#include "common/log/syntax.h"

#include <glib.h>

#include "common/text/numbers.h"

enum {
    QUOTED_LIMIT = 40, /* bytes of a bad field that a message repeats */
};

/* `at` is always at the start of a field, or where the fields end. */
struct cursor {
    const char *at;
    struct error *error;
};

static const char *skip_space(const char *at)
{
    while (*at == ' ' || *at == '\t')
        at++;
    return at;
}

static bool at_end(const struct cursor *cursor)
{
    return !*cursor->at || *cursor->at == '#';
}

/* Moves on if the field ends at `end`, which may be NULL. */
static bool take_until(struct cursor *cursor, const char *end)
{
    if (!end || (*end != ' ' && *end != '\t' && *end && *end != '#'))
        return false;
    cursor->at = skip_space(end);
    return true;
}

static const char *hint_for(const char *field)
{
    if (strstr(field, "\xc2\xa0"))
        return " (a non-breaking space does not separate fields)";
    if (strchr(field, '\033'))
        return " (a terminal's colour code)";
    return strpbrk(field, ",;|") ? " (white space separates fields, and decimals take a point)" : "";
}

static bool expected(const struct cursor *cursor, const char *what)
{
    if (at_end(cursor))
        return error_input(cursor->error, "expected %s, but the line ends", what);
    g_autofree char *field = g_strndup(cursor->at, MIN(strcspn(cursor->at, " \t#"), QUOTED_LIMIT));
    g_autofree char *quoted = g_strescape(field, "\"");
    return error_input(cursor->error, "expected %s, found '%s'%s", what, quoted, hint_for(field));
}

static bool is_letter(char character, char lower_case)
{
    return (character | 0x20) == lower_case;
}

static bool take_word(struct cursor *cursor, const char *word)
{
    const char *at = cursor->at;
    for (; *word; word++, at++)
        if (!is_letter(*at, *word))
            return false;
    return take_until(cursor, at);
}

static bool take_id(struct cursor *cursor, char letter, uint64_t *id)
{
    return is_letter(*cursor->at, letter) && take_until(cursor, unsigned_scan(cursor->at + 1, id));
}

static bool read_count(struct cursor *cursor, const char *what, uint32_t *count)
{
    uint64_t value;
    const char *end = unsigned_scan(cursor->at, &value);
    if (!end || value > UINT32_MAX || !take_until(cursor, end))
        return expected(cursor, what);
    *count = (uint32_t)value;
    return true;
}

static bool read_number(struct cursor *cursor, const char *what, double *value)
{
    const char *end = number_scan(cursor->at, value);
    return (end && fabs(*value) <= COORDINATE_LIMIT && take_until(cursor, end)) || expected(cursor, what);
}

static bool read_position(struct cursor *cursor, struct event *event)
{
    return read_number(cursor, "X, a number within 1e15 of 0", &event->position.x) &&
           read_number(cursor, "Y, a number within 1e15 of 0", &event->position.y);
}

static bool read_update(struct cursor *cursor, struct event *event)
{
    event->type = EVENT_CLIENT_UPDATE;
    return read_position(cursor, event) &&
           (at_end(cursor) || read_count(cursor, "MISSING, a whole number below 2^32", &event->missing));
}

static bool read_assignment(struct cursor *cursor, struct event *event)
{
    event->type = EVENT_ASSIGN;
    return take_id(cursor, 's', &event->server) || expected(cursor, "a server such as s0");
}

static bool read_site(struct cursor *cursor, uint32_t *site)
{
    struct cursor after = *cursor;
    uint64_t id;
    if (!take_id(&after, 'n', &id) || id >= LOG_SITE_LIMIT)
        return expected(cursor, "a site from n0 to n4095");
    *cursor = after;
    *site = (uint32_t)id;
    return true;
}

/* A site, and then a delay, which only a latency must have. */
static bool read_network(struct cursor *cursor, enum network_fact fact, uint64_t subject, struct event *event)
{
    *event = (struct event){event->time, EVENT_NETWORK, .network = {fact, .subject = subject}};
    if (!read_site(cursor, &event->network.site))
        return false;
    if (fact != NETWORK_LATENCY && at_end(cursor))
        return true;
    const char *end = seconds_scan(cursor->at, &event->network.delay);
    return (end && event->network.delay >= 0 && event->network.delay <= 600 * SECOND &&
            take_until(cursor, end)) ||
           expected(cursor, "a delay in seconds, from 0 to 600");
}

static bool read_latency(struct cursor *cursor, struct event *event)
{
    uint32_t from = 0;
    return read_site(cursor, &from) && (take_word(cursor, "latency") || expected(cursor, "'latency'")) &&
           read_network(cursor, NETWORK_LATENCY, from, event);
}

static bool read_path_price(struct cursor *cursor, struct event *event)
{
    *event = (struct event){event->time, EVENT_NETWORK, .network.fact = NETWORK_PRICE};
    if (!take_word(cursor, "set") || !take_word(cursor, "time"))
        return expected(cursor, "'set time'");
    return read_number(cursor, "a price within 1e15 of 0", &event->network.price) &&
           (event->network.price >= 0 ||
            error_input(cursor->error, "the price of a path cannot be negative"));
}

static bool read_client_event(struct cursor *cursor, struct event *event)
{
    if (take_word(cursor, "update"))
        return read_update(cursor, event);
    if (take_word(cursor, "assign"))
        return read_assignment(cursor, event);
    if (take_word(cursor, "create")) {
        event->type = EVENT_CLIENT_CREATE;
        return take_word(cursor, "client") ? read_position(cursor, event) : expected(cursor, "'client'");
    }
    if (take_word(cursor, "site"))
        return read_network(cursor, NETWORK_CLIENT_SITE, event->client, event);
    event->type = EVENT_CLIENT_DESTROY;
    return take_word(cursor, "destroy") || expected(cursor, "create, update, assign or destroy");
}

static bool read_server_event(struct cursor *cursor, struct event *event)
{
    if (take_word(cursor, "create")) {
        event->type = EVENT_SERVER_CREATE;
        return take_word(cursor, "server")
                   ? read_count(cursor, "CAPACITY, a whole number below 2^32", &event->capacity)
                   : expected(cursor, "'server'");
    }
    if (take_word(cursor, "site"))
        return read_network(cursor, NETWORK_SERVER_SITE, event->server, event);
    event->type = EVENT_SERVER_DESTROY;
    return take_word(cursor, "destroy") || expected(cursor, "create or destroy");
}

static bool read_packet_contents(struct cursor *cursor, struct event *event)
{
    const bool is_update = take_word(cursor, "update");
    if (!is_update && !take_word(cursor, "assign"))
        return expected(cursor, "update or assign");
    if (!take_id(cursor, 'c', &event->client))
        return expected(cursor, "a client such as c1");
    return is_update ? read_update(cursor, event) : read_assignment(cursor, event);
}

static bool read_packet_step(struct cursor *cursor, struct statement *statement)
{
    if (take_word(cursor, "create")) {
        statement->type = STATEMENT_PACKET_CREATE;
        return read_packet_contents(cursor, &statement->event);
    }
    if (take_word(cursor, "send"))
        statement->type = STATEMENT_PACKET_SEND;
    else if (take_word(cursor, "receive"))
        statement->type = STATEMENT_PACKET_RECEIVE;
    else if (take_word(cursor, "destroy"))
        statement->type = STATEMENT_PACKET_DESTROY;
    else
        return expected(cursor, "create, send, receive or destroy");
    return true;
}

/* The index of the word taken, or `count`. */
static unsigned take_choice(struct cursor *cursor, const char *const *words, unsigned count)
{
    unsigned index = 0;
    while (index < count && !take_word(cursor, words[index]))
        index++;
    return index;
}

static bool read_cost(struct cursor *cursor, struct event *event)
{
    event->type = EVENT_COST_SET;
    event->cost.kind = take_choice(cursor, COST_NAMES, COST_KINDS);
    if (event->cost.kind == COST_KINDS)
        return expected(cursor, "an id such as c1, s0 or p7, or a cost (update, assign or overfull)");
    if (!take_word(cursor, "set"))
        return expected(cursor, "'set'");
    event->cost.unit = take_choice(cursor, COST_UNIT_NAMES, COST_UNITS);
    if (event->cost.unit == COST_UNITS)
        return expected(cursor, "time or data");
    const unsigned terms = COST_TERM_COUNTS[event->cost.kind];
    unsigned count = 0;
    for (; count < terms && !at_end(cursor); count++)
        if (!read_number(cursor, "a coefficient within 1e15 of 0", &event->cost.coefficients[count]))
            return false;
    return (count == terms && at_end(cursor)) ||
           error_input(cursor->error, "the %s cost takes %u coefficient%s and nothing else",
                       COST_NAMES[event->cost.kind], terms, terms == 1 ? "" : "s");
}

static bool read_fields(struct cursor *cursor, struct statement *statement)
{
    struct event *event = &statement->event;
    statement->type = STATEMENT_EVENT;
    if (!take_until(cursor, seconds_scan(cursor->at, &event->time)))
        return expected(cursor, "a time in seconds, within 4.5e9 of 0 (or # before a comment)");
    if (take_id(cursor, 'c', &event->client))
        return read_client_event(cursor, event);
    if (take_id(cursor, 'p', &statement->packet))
        return read_packet_step(cursor, statement);
    if (take_id(cursor, 's', &event->server))
        return read_server_event(cursor, event);
    if (is_letter(*cursor->at, 'n') && g_ascii_isdigit(cursor->at[1]))
        return read_latency(cursor, event);
    return take_word(cursor, "path") ? read_path_price(cursor, event) : read_cost(cursor, event);
}

static bool marks_npc(const char *comment)
{
    const size_t length = strlen(NPC_COMMENT);
    return !g_ascii_strncasecmp(comment, NPC_COMMENT, length) && !*skip_space(comment + length);
}

bool statement_parse(const char *text, struct statement *statement, struct error *error)
{
    struct cursor cursor = {skip_space(text), error};
    *statement = (struct statement){.type = STATEMENT_NONE};
    if (!at_end(&cursor) && !read_fields(&cursor, statement))
        return false;
    if (*cursor.at == '#') {
        statement->comment = skip_space(cursor.at + 1);
        if (statement->type == STATEMENT_EVENT && statement->event.type == EVENT_CLIENT_CREATE)
            statement->event.is_npc = marks_npc(statement->comment);
    }
    return at_end(&cursor) || expected(&cursor, "the end of the line");
}
