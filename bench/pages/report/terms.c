#include "bench/pages/report/terms.h"

static const struct term {
    const char *name;
    const char *pattern; /* finds it in a heading, in either case */
    const char *meaning;
} TERMS[] = {
    {"ASR", "\\basr",
     "Average system response: the time from a move until a neighbour's acknowledgement (ACK) of it is back, "
     "as a mean over the neighbours."},
    {"Last ACK", "last.ack",
     "The time from a move until the last of its neighbours has acknowledged it. The move is then complete."},
    {"Response", "^response", "The time from a move until the snapshot that confirms it."},
    {"p50, p99", "p99", "The values that half, and 99%, of the samples do not exceed."},
    {"Delivery", "deliver",
     "One move passed to one neighbour, an avatar within the radius (aoi) of the mover."},
    {"Awareness", "awareness",
     "Deliveries checked against true positions. A missed one never came, a spurious one came from out of "
     "range, and a racing one was so near the edge that either outcome is right."},
    {"Position error", "position.error",
     "How far from its true position a player sees a neighbour, in the world's units."},
    {"Weighted error", "weighted.error",
     "That error over the neighbour's distance: about the angle by which it is drawn wrong."},
    {"Known", "known", "The share of the neighbours in range that a player sees at all."},
    {"Ghost", "ghost", "An avatar that a player still sees, though it has left or is well out of range."},
    {"Discovery", "discovery", "The time from a neighbour's coming into range until the player sees it."},
    {"Update delay", "^(update )?delay( p99| by|$)",
     "The time from a neighbour's move until the player sees it."},
    {"Observer", "observer", "A player whose picture of its neighbours is checked against the truth."},
    {"Busy", "^busy",
     "The share of its time in which a server was not waiting for work. At 100% it has none left."},
    {"Shed", "\\bshed", "Dropped by a server that had no time for it."},
    {"Hold", "^hold", "How long a server lets records wait, so that it can send more in one packet."},
    {"Imbalance", "imbalance", "The most work that a server did, over the mean. At 1 the load is even."},
    {"Sync", "^sync (traffic|updates)|^replica",
     "What servers tell each other about their avatars. A replica is a server's copy of a remote avatar."},
    {"Migration", "migration|^handoff", "An avatar's change of server, which a handoff carries out."},
    {"Cost", "\\bcost",
     "What the architecture logfile charges, in time and data, for updates, assignments and overfull "
     "servers."},
    {"Overfull", "overfull", "Clients beyond their server's capacity."},
};

static void add_heading(GString *headings, const char *heading)
{
    g_string_append_printf(headings, "%s\n", heading ? heading : "");
}

static void add_block(GString *headings, const json_t *block)
{
    add_heading(headings, field_string(block, "title", ""));
    for_each_item (column, field_at(block, "columns")) {
        add_heading(headings, field_string(column, "title", ""));
        add_heading(headings, field_string(column, "unit", ""));
    }
    for_each_item (row, field_at(block, "rows"))
        add_heading(headings, field_string(json_array_get(field_at(row, "cells"), 0), "text", ""));
    for_each_item (item, field_at(block, "items"))
        add_heading(headings, json_string_value(json_array_get(item, 0)));
}

void page_terms(struct page *page)
{
    g_autoptr(GString) headings = g_string_new(NULL);
    for_each_item (tile, field_at(page->document, "tiles")) {
        add_heading(headings, field_string(tile, "label", ""));
        add_heading(headings, field_string(tile, "detail", ""));
    }
    for_each_item (section, field_at(page->document, "sections"))
        for_each_item (block, field_at(section, "blocks"))
            add_block(headings, block);
    json_t *facts = NULL;
    for (const struct term *term = TERMS; term < TERMS + G_N_ELEMENTS(TERMS); term++) {
        if (!g_regex_match_simple(term->pattern, headings->str, G_REGEX_CASELESS | G_REGEX_MULTILINE, 0))
            continue;
        if (!facts) {
            page_section(page, "Terms");
            facts = page_facts(page, "");
        }
        facts_add(facts, term->name, "%s", term->meaning);
    }
}
