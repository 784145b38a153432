#include "bench/run/scoring/album.h"

#include <glib.h>
#include <math.h>

#include "common/base/idmap.h"
#include "common/base/memory.h"
#include "common/base/order.h"
#include "common/base/rng.h"
#include "common/text/numbers.h"
#include "common/text/save.h"

struct followed {
    uint32_t observer;
    struct window span;
    int pictures_due; /* by the latest one's time */
    nanos time;       /* of the picture that is being filled, or NEVER */
    struct point position;
    ARRAY(struct album_entry) entries;
    struct idmap index_of; /* by avatar */
    GString *rows;
};

struct album {
    struct followed followed[ALBUM_OBSERVERS];
    size_t count;
};

struct album *album_new(void)
{
    return NEW(struct album);
}

void album_free(struct album *album)
{
    for (size_t i = 0; i < album->count; i++) {
        free(album->followed[i].entries.items);
        idmap_clear(&album->followed[i].index_of);
        g_string_free(album->followed[i].rows, TRUE);
    }
    free(album);
}

static struct followed *find(struct album *album, uint32_t observer)
{
    for (size_t i = 0; i < album->count; i++)
        if (album->followed[i].observer == observer)
            return &album->followed[i];
    return NULL;
}

void album_follow(struct album *album, uint32_t observer, struct window span)
{
    if (album->count < ALBUM_OBSERVERS && !find(album, observer))
        album->followed[album->count++] =
            (struct followed){observer, span, .time = NEVER, .rows = g_string_new(NULL)};
}

/* An order that has nothing to do with place or class, and is the same in every picture. */
static int compare_entries(const void *first, const void *second)
{
    const struct album_entry *a = first, *b = second;
    return ORDER(rng_mix(a->avatar), rng_mix(b->avatar));
}

static void append_point(GString *rows, struct point point)
{
    if (isnan(point.x))
        g_string_append(rows, ",,");
    else
        g_string_append_printf(rows, ",%.9g,%.9g", point.x, point.y);
}

static void append_row(struct followed *followed, const struct album_entry *entry)
{
    g_string_append_printf(followed->rows, "%s,%u,%zu,%u,%d,%d",
                           number_text(nanos_to_seconds(followed->time)).text, followed->observer,
                           followed->entries.count, entry->avatar, entry->is_in_range, entry->is_ghost);
    append_point(followed->rows, entry->truth);
    append_point(followed->rows, entry->shown);
    g_string_append_c(followed->rows, '\n');
}

static void end_picture(struct followed *followed)
{
    if (followed->time == NEVER)
        return;
    append_row(followed,
               &(struct album_entry){followed->observer, .truth = followed->position, .shown = {NAN, NAN}});
    if (followed->entries.count)
        qsort(followed->entries.items, followed->entries.count, sizeof(struct album_entry), compare_entries);
    for (size_t i = 0; i < MIN(followed->entries.count, ALBUM_AVATARS); i++)
        append_row(followed, &followed->entries.items[i]);
    followed->time = NEVER;
    followed->entries.count = 0;
    idmap_clear(&followed->index_of);
}

bool album_begin_picture(struct album *album, uint32_t observer, nanos time, struct point position)
{
    struct followed *followed = find(album, observer);
    if (!followed || !window_holds(followed->span, time))
        return false;
    const double progress =
        (double)(time - followed->span.start) / (double)(followed->span.end - followed->span.start);
    const int due = 1 + (int)(ALBUM_PICTURES * progress);
    if (due == followed->pictures_due)
        return false;
    end_picture(followed);
    followed->pictures_due = due;
    followed->time = time;
    followed->position = position;
    return true;
}

void album_add(struct album *album, uint32_t observer, nanos time, struct album_entry entry)
{
    struct followed *followed = find(album, observer);
    if (!followed || followed->time != time)
        return;
    const uint32_t index = idmap_get(&followed->index_of, entry.avatar);
    if (index != NO_SLOT) {
        followed->entries.items[index] = entry;
        return;
    }
    idmap_put(&followed->index_of, entry.avatar, (uint32_t)followed->entries.count);
    ARRAY_PUSH(followed->entries) = entry;
}

bool album_write(struct album *album, const char *folder, struct error *error)
{
    g_autoptr(GString) text =
        g_string_new("time_s,observer,others,avatar,in_range,ghost,true_x,true_y,shown_x,shown_y\n");
    for (size_t i = 0; i < album->count; i++) {
        end_picture(&album->followed[i]);
        g_string_append(text, album->followed[i].rows->str);
    }
    return text_save(folder, "pictures.csv", text->str, error);
}
