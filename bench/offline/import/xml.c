#include "bench/offline/import/xml.h"

#include <expat.h>

enum {
    DEPTH_LIMIT = 32,
    TEXT_KEPT = 255,
    /* expat reads an unfinished tag or comment again with each piece that it gets. */
    TAG_LIMIT = 4 * 1024 * 1024,
};

struct xml {
    XML_Parser parser;
    struct input *input;
    struct xml_reader *reader;
    struct error *error;
    bool failed;
    XML_Index fed, parsed; /* bytes */
    GPtrArray *open;       /* the names of the elements that we are in */
    GString *text;
};

static const char *local_name(const char *name)
{
    const char *colon = strchr(name, ':');
    return colon ? colon + 1 : name;
}

static const char *innermost(const struct xml *xml)
{
    return xml->open->len ? xml->open->pdata[xml->open->len - 1] : "";
}

/* expat may call a handler or two more before it stops. */
static void stop(struct xml *xml)
{
    xml->failed = true;
    XML_StopParser(xml->parser, XML_FALSE);
}

static bool enter(struct xml *xml, const char *name, const char **attributes)
{
    if (!xml->open->len && strcmp(name, xml->reader->root) != 0)
        return error_input(xml->error, "the XML holds <%.60s>, not <%s>", name, xml->reader->root);
    if (xml->open->len == DEPTH_LIMIT)
        return error_input(xml->error, "the XML is nested deeper than the limit of %d", DEPTH_LIMIT);
    if (!input_reach(xml->input, XML_GetCurrentLineNumber(xml->parser), xml->error) ||
        !xml->reader->start(xml->reader, name, innermost(xml), attributes, xml->error))
        return false;
    g_ptr_array_add(xml->open, g_strdup(name));
    g_string_truncate(xml->text, 0);
    return true;
}

static void on_start(void *context, const char *name, const char **attributes)
{
    struct xml *xml = context;
    if (!xml->failed && !enter(xml, local_name(name), attributes))
        stop(xml);
}

static void on_end(void *context, const char *name)
{
    struct xml *xml = context;
    if (xml->failed)
        return;
    g_ptr_array_remove_index(xml->open, xml->open->len - 1);
    if (xml->reader->end && !xml->reader->end(xml->reader, local_name(name), innermost(xml),
                                              g_strstrip(xml->text->str), xml->error))
        stop(xml);
    g_string_truncate(xml->text, 0);
}

static void on_text(void *context, const char *text, int length)
{
    GString *kept = ((struct xml *)context)->text;
    g_string_append_len(kept, text, MIN(length, TEXT_KEPT - (int)kept->len));
}

static void on_comment(void *context, const char *text)
{
    struct xml_reader *reader = ((struct xml *)context)->reader;
    if (reader->comment)
        reader->comment(reader, text);
}

static void on_doctype(void *context, G_GNUC_UNUSED const char *name, G_GNUC_UNUSED const char *system_id,
                       G_GNUC_UNUSED const char *public_id, int has_declarations)
{
    struct xml *xml = context;
    if (!has_declarations)
        return;
    error_set(xml->error, STATUS_BAD_INPUT,
              "the XML's DOCTYPE declares entities or the like, which is refused");
    stop(xml);
}

/* Beside Unicode, expat knows only Latin-1. This adds the others of one byte a letter, such as windows-1252.
 */
static int on_encoding(G_GNUC_UNUSED void *context, const char *name, XML_Encoding *encoding)
{
    *encoding = (XML_Encoding){0};
    for (int byte = 1; byte <= UCHAR_MAX; byte++) {
        g_autofree char *letter = g_convert(&(char){(char)byte}, 1, "UTF-8", name, NULL, NULL, NULL);
        encoding->map[byte] = letter && *letter ? (int)g_utf8_get_char(letter) : -1;
    }
    return encoding->map['<'] == '<' ? XML_STATUS_OK : XML_STATUS_ERROR;
}

/* The error has no file or line yet. */
static bool parse(struct xml *xml, struct line bytes, bool is_last)
{
    xml->fed += (XML_Index)bytes.length;
    if (XML_Parse(xml->parser, bytes.text, (int)bytes.length, is_last) == XML_STATUS_OK) {
        /* The index is -1 while expat waits for more of a long tag. */
        xml->parsed = MAX(xml->parsed, XML_GetCurrentByteIndex(xml->parser));
        return xml->fed - xml->parsed <= TAG_LIMIT ||
               error_input(xml->error, "a tag or comment is longer than the limit of %d bytes", TAG_LIMIT);
    }
    if (xml->failed)
        return false;
    return error_input(xml->error, "the XML is %s (%s)", is_last ? "cut off" : "not well formed",
                       XML_ErrorString(XML_GetErrorCode(xml->parser)));
}

bool xml_read(struct input *input, struct xml_reader *reader, struct error *error)
{
    g_autoptr(GPtrArray) open = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GString) text = g_string_new(NULL);
    struct xml xml = {XML_ParserCreate(NULL), input, reader, error, .open = open, .text = text};
    XML_SetUserData(xml.parser, &xml);
    XML_SetElementHandler(xml.parser, on_start, on_end);
    XML_SetCharacterDataHandler(xml.parser, on_text);
    XML_SetCommentHandler(xml.parser, on_comment);
    XML_SetStartDoctypeDeclHandler(xml.parser, on_doctype);
    XML_SetUnknownEncodingHandler(xml.parser, on_encoding, NULL);
    enum read_status status = READ_OK;
    while (status == READ_OK) {
        struct line bytes = {0};
        status = lines_next_bytes(input->lines, &bytes, error);
        if (status != READ_FAILED && !parse(&xml, bytes, status == READ_END)) {
            error_prefix(error, "%s:%lu", input->path, (unsigned long)XML_GetCurrentLineNumber(xml.parser));
            status = READ_FAILED;
        }
    }
    XML_ParserFree(xml.parser);
    return status == READ_END;
}

const char *xml_attribute(const char **attributes, const char *name)
{
    for (; *attributes; attributes += 2)
        if (!strcmp(attributes[0], name))
            return attributes[1];
    return "";
}

bool xml_head_has(const struct input *input, const char *part)
{
    g_auto(GStrv) words = input_head_words(input, 0);
    if (!words || words[0][0] != '<' || !(words[0][1] == '?' || words[0][1] == '!' || strstr(words[0], part)))
        return false;
    for (char *const *line = input->head; *line; line++)
        if (strstr(*line, part))
            return true;
    return false;
}
