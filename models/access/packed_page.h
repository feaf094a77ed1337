/*
 * A heap page that inserts have left behind, in a few bytes a row. This is the host's business, and
 * has no counterpart in PostgreSQL. table_page unpacks a page for whoever wants it next.
 */
#pragma once

#include "models/access/heap_page.h"

/* Nobody may have the page pinned. It stays as it is unless its rows have only been inserted. */
void page_pack(TupleStore *store, HeapPage *page);

void page_unpack(TupleStore *store, HeapPage *page);
