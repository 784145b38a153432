#include "bench/offline/import/wide.h"

/* What tells the columns of a pair apart. */
static const struct axes {
    const char *x, *y, *z;
} AXES[] = {{"longitude", "latitude"}, {"long", "lat"}, {"lon", "lat"}, {"lng", "lat"}, {"x", "y", "z"}};

static const char *const POSITION_WORDS[] = {"pos", "position", "loc", "location", "coord", "coords", NULL};

void tracks_clear(track_list *tracks)
{
    for (size_t i = 0; i < tracks->count; i++)
        g_free(tracks->items[i].client);
    free(tracks->items);
    *tracks = (track_list){0};
}

/* " home 1 vel " for "Home1_posVel", so that strstr() compares whole words. */
static char *words_of(const char *name)
{
    g_autoptr(GString) spaced = g_string_new(NULL);
    for (const char *at = name; *at; at++) {
        if (at > name && (g_ascii_isdigit(at[-1]) != g_ascii_isdigit(*at) ||
                          (g_ascii_islower(at[-1]) && g_ascii_isupper(*at))))
            g_string_append_c(spaced, ' ');
        g_string_append_c(spaced, g_ascii_ispunct(*at) ? ' ' : g_ascii_tolower(*at));
    }
    g_auto(GStrv) words = g_strsplit(spaced->str, " ", -1);
    GString *kept = g_string_new(" ");
    for (char **word = words; *word; word++)
        if (**word && !g_strv_contains(POSITION_WORDS, *word))
            g_string_append_printf(kept, "%s ", *word);
    return g_string_free(kept, false);
}

/* The column's name without the axis at `at`, a unit, or the punctuation that they leave behind. */
static char *client_in(const char *name, size_t at, const char *axis)
{
    const char *after = name + at + strlen(axis);
    after += strspn(after, "_-.:/ )]");
    while (at && strchr("_-.:/ ([", name[at - 1]))
        at--;
    return g_strstrip(g_strdup_printf("%.*s %.*s", (int)at, name, (int)strcspn(after, "(["), after));
}

/* The nearest column, to the right if it can be, whose name has `other` in place of the `axis` at `at`. */
static size_t find_partner(const struct layout *layout, size_t column, size_t at, const char *axis,
                           const char *other)
{
    const char *name = layout->names[column];
    g_autofree char *wanted = g_strdup_printf("%.*s%s%s", (int)at, name, other, name + at + strlen(axis));
    for (size_t step = 1; step < layout->width; step++) {
        const size_t i = (column + step) % layout->width;
        if (!g_ascii_strcasecmp(layout->names[i], wanted))
            return i;
    }
    return NO_COLUMN;
}

static bool find_pair(const struct layout *layout, size_t column, struct track *track)
{
    const char *name = layout->names[column];
    if (strlen(name) > HEADING_LENGTH_LIMIT)
        return false;
    for (const struct axes *axes = AXES; axes < AXES + COUNT_OF(AXES); axes++) {
        for (const char *found = name; (found = strcasestr(found, axes->x)); found++) {
            const size_t at = (size_t)(found - name), y = find_partner(layout, column, at, axes->x, axes->y);
            if (y == NO_COLUMN)
                continue;
            const size_t z = axes->z ? find_partner(layout, column, at, axes->x, axes->z) : NO_COLUMN;
            *track = (struct track){client_in(name, at, axes->x), column, y, z, .in_degrees = !axes->z};
            return true;
        }
    }
    return false;
}

/* "x,y,x,y" and "y,x,y,x" name nobody, so their pairs are neighbours, and are numbered. */
static bool number_repeated_pairs(track_list *tracks)
{
    if (tracks->count < 2)
        return false;
    for (size_t i = 1; i < tracks->count; i++)
        if (g_ascii_strcasecmp(tracks->items[i].client, tracks->items[0].client))
            return false;
    /* Under "y,x,y,x" each x has found the next pair's y. */
    const struct track last = tracks->items[tracks->count - 1];
    for (size_t i = tracks->count; i-- > 0;) {
        struct track *track = &tracks->items[i];
        if (last.y < last.x)
            track->y = i ? track[-1].y : last.y;
        g_free(track->client);
        track->client = g_strdup_printf("%zu", i + 1);
    }
    return true;
}

/* Drops the pairs that describe another pair's client. True if no other column could be an id, or if
 * more of the rest are numbered than the two corners of a box would be. */
static bool keep_clients(const struct columns *columns, track_list *tracks, size_t *left_out)
{
    g_autoptr(GPtrArray) words = g_ptr_array_new_with_free_func(g_free);
    for (size_t i = 0; i < tracks->count; i++)
        g_ptr_array_add(words, words_of(tracks->items[i].client));
    size_t kept = 0, numbered = 0;
    for (size_t i = 0; i < words->len; i++) {
        bool extends = false;
        /* "x,y,x.1,y.1" is how pandas saves "x,y,x,y". */
        const bool is_repeat = !strpbrk(words->pdata[i], G_CSET_a_2_z) &&
                               strchr(columns->layout->names[tracks->items[i].x], '.');
        for (size_t other = 0; other < words->len && !extends; other++)
            extends = !(is_repeat && !strcmp(words->pdata[other], " ")) &&
                      strstr(words->pdata[i], words->pdata[other]) &&
                      strcmp(words->pdata[i], words->pdata[other]) != 0;
        if (extends) {
            *left_out = MIN(*left_out, tracks->items[i].x);
            g_free(tracks->items[i].client);
            continue;
        }
        numbered += strpbrk(words->pdata[i], "0123456789") != NULL;
        if (!*tracks->items[i].client) {
            g_free(tracks->items[i].client);
            tracks->items[i].client = g_strdup("unnamed");
        }
        tracks->items[kept++] = tracks->items[i];
    }
    tracks->count = kept;

    for (size_t i = 0; i < columns->layout->width && numbered < 3; i++) {
        g_autofree char *name = words_of(columns->layout->names[i]);
        bool explained = !*columns->layout->names[i] || columns->headings[i].role != ROLE_NONE ||
                         columns->index[ROLE_TIME] == i;
        for (size_t track = 0; track < words->len && !explained; track++)
            explained = strstr(name, words->pdata[track]);
        for (size_t track = 0; track < kept && !explained; track++)
            explained =
                tracks->items[track].x == i || tracks->items[track].y == i || tracks->items[track].z == i;
        if (!explained)
            return false;
    }
    return true;
}

/* A name over two or three columns, as a spreadsheet saves merged cells. */
static void find_spans(const struct columns *columns, track_list *tracks)
{
    const struct layout *layout = columns->layout;
    size_t narrowest = SIZE_MAX;
    for (size_t i = 0, span; i < layout->width; i += span) {
        for (span = 1; i + span < layout->width && !*layout->names[i + span];)
            span++;
        if (span == 1 || !*layout->names[i] || i == columns->index[ROLE_TIME])
            continue;
        narrowest = MIN(narrowest, span);
        ARRAY_PUSH(*tracks) = (struct track){g_strdup(layout->names[i]), i, i + 1, NO_COLUMN};
    }
    for (size_t i = 0; i < tracks->count && narrowest == 3; i++)
        tracks->items[i].z = tracks->items[i].y + 1;
    /* In ",bo,,ann,time" each name could as well stand over the second column of its pair. */
    const size_t next = tracks->count ? tracks->items[tracks->count - 1].x + narrowest : layout->width;
    const bool may_be_shifted = next < layout->width && *layout->names[next] &&
                                columns->headings[next].role == ROLE_NONE && tracks->items[0].x &&
                                !*layout->names[tracks->items[0].x - 1];
    if (narrowest > 3 || may_be_shifted)
        tracks_clear(tracks);
}

bool wide_find_tracks(const struct columns *columns, track_list *tracks, size_t *left_out)
{
    const struct layout *layout = columns->layout;
    *left_out = NO_COLUMN;
    if (!layout->names)
        return false;
    struct track track;
    for (size_t i = 0; i < layout->width; i++)
        if (find_pair(layout, i, &track))
            ARRAY_PUSH(*tracks) = track;
    if (tracks->count)
        return number_repeated_pairs(tracks) || keep_clients(columns, tracks, left_out);
    find_spans(columns, tracks);
    return true;
}
