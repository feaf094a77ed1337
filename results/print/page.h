/* Headings, paragraphs and tables, laid out as plain text or as HTML. Users' text stays text. */
#pragma once

#include "results/record/text.h"

enum { PAGE_COLUMNS = 72 };

typedef enum PageStyle {
    PAGE_TERMINAL, /* a table that needs more than PAGE_COLUMNS takes them */
    PAGE_MAIL,     /* it is split into several instead */
    PAGE_HTML,     /* what goes inside <body> */
} PageStyle;

typedef struct Page {
    PageStyle style;
    Arena *arena; /* for the page's tables and any text that is made for it */
    GString *text;
    bool in_list;
} Page;

typedef enum Alignment { ALIGN_LEFT, ALIGN_RIGHT } Alignment;

typedef struct PageColumn {
    const char *heading;
    const char *unit; /* goes under the heading; "" if there is none */
    Alignment alignment;
} PageColumn;

typedef struct Table {
    Arena *arena;
    VECTOR(PageColumn) columns; /* the first one names the row */
    Sentences cells;            /* row by row */
    bool wraps_headings;        /* whether a unit goes under its heading, rather than after it */
} Table;

Page page_create(PageStyle style);
/* Returns the text, for the caller to g_free. */
char *page_finish(Page *page);

/* Level 1 is the title. */
void page_heading(Page *page, int level, const char *text);
void page_paragraph(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* A paragraph that stands out. */
void page_lead(Page *page, const char *text);
/* Items that follow one another make a list. */
void page_item(Page *page, const char *format, ...) PRINTF_LIKE(2, 3);
/* Lines that are never broken, such as a command. */
void page_verbatim(Page *page, const char *lines);
/* The same, which a browser shows once `summary` is clicked. */
void page_folded(Page *page, const char *summary, const char *lines);
/* The same for a file, with a link that saves it. */
void page_file(Page *page, const char *name, const char *text);
/* Trusted markup, which only HTML shows. */
void page_figure(Page *page, const char *svg);
/* A table without rows is left out. */
void page_table(Page *page, const Table *table);

Table table_create(const Page *page);
void table_column(Table *table, Alignment alignment, const char *heading, const char *unit);

/* Several columns, with '|' between their headings. A unit may follow a heading, after a \n. */
void table_columns(Table *table, Alignment alignment, const char *headings);
void table_cell(Table *table, const char *format, ...) PRINTF_LIKE(2, 3);
/* A cell with a bar as long as `share` (0 to 1), and an arrow to it from `remark` unless that is
 * "". */
void table_bar(Table *table, double share, const char *remark);

void html_append_text(GString *out, const char *text);
