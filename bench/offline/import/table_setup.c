#include "bench/offline/import/table.h"

void table_clear_file(struct table_file *file)
{
    for (size_t i = 0; i < file->rivals.count; i++) {
        g_hash_table_unref(file->rivals.items[i].by_id);
        g_hash_table_unref(file->rivals.items[i].ids);
    }
    free(file->rivals.items);
    tracks_clear(&file->tracks);
    free(file->columns.headings);
    layout_free(&file->layout);
    *file = (struct table_file){0};
}

/* Leaves the tracks empty unless the table is wide. */
static bool try_wide(struct table *table, struct error *error)
{
    struct table_file *file = &table->file;
    struct columns *columns = &file->columns;
    const bool has_id = columns->index[ROLE_ID] != NO_COLUMN;
    const bool has_position = columns->index[ROLE_X] != NO_COLUMN && columns->index[ROLE_Y] != NO_COLUMN;
    const bool is_chosen = columns->given[ROLE_ID] || columns->given[ROLE_X] || columns->given[ROLE_Y];
    if (table->must_be_wide && is_chosen)
        return error_input(error,
                           "a wide table's header names its clients, so --columns takes no id, x or y");
    if (!table->must_be_wide && (is_chosen || (has_id && has_position)))
        return true;

    size_t left_out;
    const bool is_sure = wide_find_tracks(columns, &file->tracks, &left_out) && !has_id;
    if (table->must_be_wide && !file->tracks.count)
        return error_input(error, "the header has no pairs of columns such as x0,y0 or ann_x,ann_y");
    if (!table->must_be_wide && file->tracks.count < 2) {
        tracks_clear(&file->tracks);
        return true;
    }
    if (!table->must_be_wide && !is_sure) {
        const struct track *tracks = file->tracks.items;
        return error_input(error,
                           "if '%s' and '%s' are the positions of two clients, pass --format wide; if each "
                           "row is about one client, pass --columns id=COLUMN,x=COLUMN,y=COLUMN",
                           columns_name(columns, tracks[0].x).text, columns_name(columns, tracks[1].x).text);
    }
    if (left_out != NO_COLUMN)
        summary_warn(table->trace->summary,
                     "'%s' and any like it are taken to describe a client, not to be one",
                     columns_name(columns, left_out).text);
    for (struct track *track = file->tracks.items; track < file->tracks.items + file->tracks.count; track++) {
        if (columns->ground_axis == 'z' && track->z == NO_COLUMN)
            return error_input(error, "--columns: '%s' has no z", track->client);
        track->y = columns->ground_axis == 'z' ? track->z : track->y;
        track->z = columns->ground_axis ? NO_COLUMN : track->z;
    }
    columns->index[ROLE_ID] = columns->index[ROLE_X] = columns->index[ROLE_Y] = columns->index[ROLE_Z] =
        NO_COLUMN;
    return true;
}

/* Whether a column that is not in use could be an id with a name that we do not know. Where several files
 * come together, only a name such as "nflId" raises that doubt. */
static bool may_hide_id(const struct columns *columns, bool several_files)
{
    for (size_t i = 0; (i = columns_spare(columns, ROLE_NONE, i)) != NO_COLUMN; i++)
        if (!several_files || columns->headings[i].ends_in_id)
            return true;
    return false;
}

/* A long table: each row has one position, of the client that it names or that the file stands for. */
static bool set_up_long(struct table *table, struct error *error)
{
    struct table_file *file = &table->file;
    const struct columns *columns = &file->columns;
    const size_t id = columns->index[ROLE_ID];
    if (!columns_require(columns, ROLE_Y, error))
        return false;
    if (columns->ground_axis)
        return error_input(error, "--columns: there is no column '%c'", columns->ground_axis);
    if (id == NO_COLUMN && !columns->given[ROLE_ID] && may_hide_id(columns, table->input->path_count > 1)) {
        g_autofree char *list = columns_list(columns);
        return error_input(error, "%s; pass --columns id=COLUMN, or id=file if a file holds only one client",
                           list);
    }
    for (size_t i = 0; (i = columns_rival(columns, ROLE_ID, i)) != NO_COLUMN; i++)
        ARRAY_PUSH(file->rivals) =
            (struct rival_id){i, g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
                              g_hash_table_new(g_str_hash, g_str_equal)};

    struct track track = {id == NO_COLUMN ? g_strdup(input_client_name(table->input)) : NULL,
                          columns->index[ROLE_X], columns->index[ROLE_Y],
                          columns->given[ROLE_Y] ? NO_COLUMN : columns->index[ROLE_Z]};
    const struct heading x = columns->headings[track.x], y = columns->headings[track.y];
    track.in_degrees = x.in_degrees && y.in_degrees;
    if (track.in_degrees && x.role == ROLE_Y)
        track = (struct track){track.client, track.y, track.x, .in_degrees = true};
    if (track.in_degrees)
        track.z = NO_COLUMN;
    ARRAY_PUSH(file->tracks) = track;
    return x.in_degrees == y.in_degrees || table->options->coordinates ||
           error_input(error,
                       "only one of '%s' and '%s' is in degrees; pass --columns x=COLUMN,y=COLUMN, or "
                       "say what both are with --coordinates",
                       columns_name(columns, track.x).text, columns_name(columns, track.y).text);
}

static bool choose_time_unit(struct table *table, struct error *error)
{
    const struct columns *columns = &table->file.columns;
    const struct layout *layout = &table->file.layout;
    const nanos given = table->options->time_unit;
    const size_t index = columns->index[ROLE_TIME];
    const struct heading heading = columns->headings[index];
    for (size_t i = 0; i < layout->width && given && !columns->given[ROLE_TIME]; i++)
        if (columns->headings[i].role == ROLE_TIME && columns->headings[i].counts_frames && i != index)
            return error_input(
                error, "--time-unit could be meant for '%s' or '%s'; pass --columns time=%zu or time=%zu",
                columns_name(columns, index).text, columns_name(columns, i).text, index + 1, i + 1);
    nanos unit = given ? given : heading.time_unit;
    if (!unit && layout->units)
        unit = heading_time_unit(layout->units[index]);
    if (!unit && heading.counts_frames)
        return error_input(
            error, "column '%s' counts steps; pass their length, such as --time-unit 40ms for 25 a second",
            columns_name(columns, index).text);
    return times_set_unit(&table->times, unit, error);
}

/* With spaces an empty cell leaves no mark, so only a full row is safe. Else unused last cells may be left
 * off, and so may a wide table's absent clients. */
static size_t count_fewest_cells(const struct table_file *file)
{
    size_t count = 0;
    for (enum role role = 0; role <= ROLE_Z; role++)
        if (role != ROLE_EVENT && file->columns.index[role] != NO_COLUMN)
            count = MAX(count, file->columns.index[role] + 1);
    return file->layout.separator == ' ' ? file->layout.width : count;
}

bool table_set_up(struct table *table, char separator, struct error *error)
{
    struct table_file *file = &table->file;
    struct recording *trace = table->trace;
    file->first_sample = trace->samples.count;
    file->first_client = trace->ids.entries.count;
    if (!layout_find(&file->layout, table->input, separator, error) ||
        !columns_find(&file->columns, &file->layout, table->options->columns, error) ||
        !try_wide(table, error))
        return false;
    if (file->tracks.count ? !columns_require(&file->columns, ROLE_TIME, error) : !set_up_long(table, error))
        return false;
    if (!table->input->index)
        trace->in_degrees = file->tracks.items[0].in_degrees;
    for (size_t i = 0; i < file->tracks.count; i++)
        if (file->tracks.items[i].in_degrees != trace->in_degrees)
            return error_input(error, "some positions are in degrees and others are not");
    trace->ids_implied |= file->tracks.items[0].client != NULL;
    file->fewest_cells = count_fewest_cells(file);
    return planes_bind(&table->planes, &file->columns, table->options, error) &&
           choose_time_unit(table, error);
}
