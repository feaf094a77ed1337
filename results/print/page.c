#include "results/print/page.h"

#include <math.h>
#include <string.h>

enum {
    GUTTER = 2,
    /* Any column then fits beside the first. */
    WIDEST_MAIL_CELL = (PAGE_COLUMNS - GUTTER) / 2,
};

void html_append_text(GString *out, const char *text)
{
    g_autofree char *valid = g_utf8_make_valid(text, -1);
    g_autofree char *escaped = g_markup_escape_text(valid, -1);
    g_string_append(out, escaped);
}

static void append_element(Page *page, const char *tag, const char *text)
{
    g_string_append_printf(page->text, "<%s>", tag);
    html_append_text(page->text, text);
    g_string_append_printf(page->text, "</%s>\n", tag);
}

static void end_list(Page *page)
{
    if (page->in_list && page->style == PAGE_HTML)
        g_string_append(page->text, "</ul>\n");
    page->in_list = false;
}

static void start_block(Page *page)
{
    end_list(page);
    if (page->style != PAGE_HTML && page->text->len)
        g_string_append_c(page->text, '\n');
}

static void append_repeated(GString *out, char character, int count)
{
    for (int i = 0; i < count; i++)
        g_string_append_c(out, character);
}

static void end_line(GString *out)
{
    while (out->len && out->str[out->len - 1] == ' ')
        g_string_truncate(out, out->len - 1);
    g_string_append_c(out, '\n');
}

/* `lead` starts the first line, and the others are indented to match. */
static void append_wrapped(Page *page, const char *lead, const char *text)
{
    int indent = (int)strlen(lead);
    const char *rest = text_printable(page->arena, text);
    g_string_append(page->text, lead);
    do {
        size_t bytes = text_fitting_bytes(rest, PAGE_COLUMNS - indent);
        const char *space = rest[bytes] ? memrchr(rest, ' ', bytes + 1) : NULL;
        if (space)
            bytes = space - rest;
        g_string_append_len(page->text, rest, (gssize)bytes);
        end_line(page->text);
        rest += bytes + strspn(rest + bytes, " ");
        append_repeated(page->text, ' ', *rest ? indent : 0);
    } while (*rest);
}

Page page_create(PageStyle style)
{
    return (Page){.style = style, .arena = arena_create(), .text = g_string_new("")};
}

char *page_finish(Page *page)
{
    end_list(page);
    arena_destroy(page->arena);
    return g_string_free(page->text, false);
}

void page_heading(Page *page, int level, const char *text)
{
    start_block(page);
    if (page->style == PAGE_HTML) {
        append_element(page, arena_printf(page->arena, "h%d", level), text);
        return;
    }
    append_wrapped(page, "", text);
    int width = (int)smaller(text_width(text_printable(page->arena, text)), PAGE_COLUMNS);
    append_repeated(page->text, level == 1 ? '=' : '-', width);
    end_line(page->text);
}

void page_paragraph(Page *page, const char *format, ...)
{
    FORMATTED(text, format);
    start_block(page);
    if (page->style == PAGE_HTML)
        append_element(page, "p", text);
    else
        append_wrapped(page, "", text);
}

void page_lead(Page *page, const char *text)
{
    start_block(page);
    if (page->style == PAGE_HTML)
        append_element(page, "header", text);
    else
        append_wrapped(page, "", text);
}

void page_item(Page *page, const char *format, ...)
{
    FORMATTED(text, format);
    if (!page->in_list) {
        start_block(page);
        g_string_append(page->text, page->style == PAGE_HTML ? "<ul>\n" : "");
        page->in_list = true;
    }
    if (page->style == PAGE_HTML)
        append_element(page, "li", text);
    else
        append_wrapped(page, "* ", text);
}

void page_verbatim(Page *page, const char *lines)
{
    start_block(page);
    if (page->style == PAGE_HTML) {
        append_element(page, "pre", lines);
        return;
    }
    g_auto(GStrv) each = g_strsplit(lines, "\n", -1);
    for (char **line = each; *line && (**line || line[1]); line++)
        g_string_append_printf(page->text, "%s\n", text_printable(page->arena, *line));
}

void page_folded(Page *page, const char *summary, const char *lines)
{
    if (page->style != PAGE_HTML)
        return;
    start_block(page);
    g_string_append(page->text, "<details>");
    append_element(page, "summary", summary);
    append_element(page, "pre", lines);
    g_string_append(page->text, "</details>\n");
}

void page_file(Page *page, const char *name, const char *text)
{
    if (page->style != PAGE_HTML)
        return;

    g_autofree char *encoded = g_base64_encode((const guchar *)text, strlen(text));
    g_autofree char *link = g_markup_printf_escaped(
        "<p><a download=\"%s\" href=\"data:text/plain;base64,%s\">Save %s</a></p>\n", name, encoded,
        name);
    page_folded(page, name, text);
    g_string_append(page->text, link);
}

void page_figure(Page *page, const char *svg)
{
    if (page->style != PAGE_HTML)
        return;
    start_block(page);
    g_string_append_printf(page->text, "<figure>%s</figure>\n", svg);
}

Table table_create(const Page *page)
{
    return (Table){.arena = page->arena, .wraps_headings = page->style != PAGE_HTML};
}

void table_column(Table *table, Alignment alignment, const char *heading, const char *unit)
{
    VECTOR_ADD(table->arena, table->columns) = (PageColumn){
        text_printable(table->arena, heading), text_printable(table->arena, unit), alignment};
}

void table_columns(Table *table, Alignment alignment, const char *headings)
{
    g_auto(GStrv) each = g_strsplit(headings, "|", -1);

    for (char **heading = each; *heading; heading++) {
        char *unit = *heading, *name = strsep(&unit, "\n");
        table_column(table, alignment, name, unit ? unit : "");
    }
}

void table_cell(Table *table, const char *format, ...)
{
    FORMATTED(text, format);
    VECTOR_ADD(table->arena, table->cells) = text_printable(table->arena, text);
}

static void append_html_cell(GString *out, const char *tag, const PageColumn *column,
                             const char *text)
{
    g_string_append_printf(out, "<%s%s>", tag,
                           column->alignment == ALIGN_RIGHT ? " class=\"number\"" : "");
    html_append_text(out, text);
    g_string_append_printf(out, "</%s>", tag);
}

static void append_html_table(Page *page, const Table *table)
{
    int columns = table->columns.count;
    g_string_append(page->text, "<div class=\"table\"><table>\n<tr>");
    for (int i = 0; i < columns; i++) {
        const PageColumn *column = &table->columns.items[i];
        char *heading = arena_printf(page->arena, "%s %s", column->heading, column->unit);
        append_html_cell(page->text, "th", column, g_strchomp(heading));
    }
    for (int first = 0; first < table->cells.count; first += columns) {
        g_string_append(page->text, "</tr>\n<tr>");
        for (int i = 0; i < columns; i++)
            append_html_cell(page->text, "td", &table->columns.items[i],
                             table->cells.items[first + i]);
    }
    g_string_append(page->text, "</tr>\n</table></div>\n");
}

/* A table's first column, and those from `from` up to `to`. */
typedef struct TablePart {
    const Table *table;
    const int *widths;
    int from, to;
} TablePart;

static void append_row(Page *page, const TablePart *part, const char *const *cells)
{
    for (int i = 0; i < part->to; i = i ? i + 1 : part->from) {
        const char *text = cells[i];
        if (text_width(text) > part->widths[i])
            text = text_shortened(page->arena, text, part->widths[i]);
        int padding = part->widths[i] - text_width(text);
        int before = part->table->columns.items[i].alignment == ALIGN_RIGHT ? padding : 0;
        append_repeated(page->text, ' ', before);
        g_string_append(page->text, text);
        append_repeated(page->text, ' ', padding - before + GUTTER);
    }
    end_line(page->text);
}

static void append_part(Page *page, const TablePart *part)
{
    const Table *table = part->table;
    int columns = table->columns.count;
    const char **upper = ARENA_ARRAY(page->arena, const char *, columns);
    const char **lower = ARENA_ARRAY(page->arena, const char *, columns);
    const char **rules = ARENA_ARRAY(page->arena, const char *, columns);
    bool two_lines = false;
    for (int i = 0; i < part->to; i = i ? i + 1 : part->from) {
        const PageColumn *column = &table->columns.items[i];
        upper[i] = *column->unit ? column->heading : "";
        lower[i] = *column->unit ? column->unit : column->heading;
        rules[i] = memset(arena_alloc(page->arena, part->widths[i] + 1), '-', part->widths[i]);
        two_lines |= *column->unit != '\0';
    }

    start_block(page);
    if (two_lines)
        append_row(page, part, upper);
    append_row(page, part, lower);
    append_row(page, part, rules);
    for (int first = 0; first < table->cells.count; first += columns)
        append_row(page, part, table->cells.items + first);
}

static const int *column_widths(const Page *page, const Table *table)
{
    int columns = table->columns.count;
    int *widths = ARENA_ARRAY(page->arena, int, columns);
    int total = -GUTTER;
    for (int i = 0; i < columns; i++) {
        const PageColumn *column = &table->columns.items[i];
        widths[i] = (int)larger(text_width(column->heading), text_width(column->unit));
        for (int cell = i; cell < table->cells.count; cell += columns)
            widths[i] = (int)larger(widths[i], text_width(table->cells.items[cell]));
        total += GUTTER + widths[i];
    }
    if (page->style == PAGE_MAIL && total > PAGE_COLUMNS) {
        widths[0] = (int)smaller(widths[0], WIDEST_MAIL_CELL);
        for (int i = 1; i < columns; i++)
            widths[i] = (int)smaller(widths[i], PAGE_COLUMNS - GUTTER - widths[0]);
    }
    return widths;
}

void page_table(Page *page, const Table *table)
{
    if (!table->cells.count)
        return;
    if (page->style == PAGE_HTML) {
        start_block(page);
        append_html_table(page, table);
        return;
    }

    TablePart part = {table, column_widths(page, table), .to = 1};
    do {
        int width = part.widths[0];
        for (part.from = part.to; part.to < table->columns.count; part.to++) {
            width += GUTTER + part.widths[part.to];
            if (page->style == PAGE_MAIL && width > PAGE_COLUMNS)
                break;
        }
        append_part(page, &part);
    } while (part.to < table->columns.count);
}

void table_bar(Table *table, double share, const char *remark)
{
    static const char bar[] = "####################";
    int length = (int)clamp(lround(share * (sizeof bar - 1)), 0, sizeof bar - 1);

    table_cell(table, "|%.*s%s%s", length, bar, *remark ? " <- " : "", remark);
}
