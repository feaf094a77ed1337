/*
 * Each line pointer is its code, and a tuple's is followed by its header's words and its values.
 * Each of those is written as its difference from the tuple before, seven bits to a byte.
 */
#include "models/access/packed_page.h"

enum { XMIN_WORD, COMMAND_WORD, REST_WORD, HEADER_WORDS };

/* Writes at out[at], unless `out` is NULL. Returns where the number ends. */
static int put_number(uint8_t *out, int at, int64_t number)
{
    uint64_t bits = (uint64_t)number << 1 ^ (uint64_t)(number >> 63);
    do {
        if (out)
            out[at] = (uint8_t)((bits & 0x7f) | (bits > 0x7f) << 7);
        at++;
    } while (bits >>= 7);
    return at;
}

static int64_t get_number(const uint8_t **in)
{
    uint64_t bits = 0;
    for (int shift = 0, more = 1; more; shift += 7) {
        bits |= (uint64_t)(**in & 0x7f) << shift;
        more = *(*in)++ >> 7;
    }
    return (int64_t)(bits >> 1 ^ -(bits & 1));
}

/* Returns the length, or 0 if a tuple has more in its header than an insert leaves. */
static int encode(const TupleStore *store, const HeapPage *page, uint8_t *out)
{
    uint64_t before[HEADER_WORDS + MAX_KEPT_COLUMNS] = {0};
    int length = 0;

    for (int i = 0; i < page->count; i++) {
        Item item = page->items[i];
        length = put_number(out, length, item_is_tuple(item) ? -1 : (int64_t)item.code);
        if (!item_is_tuple(item))
            continue;
        const Tuple *tuple = item.tuple;
        if (tuple->xmax || tuple->next_offset)
            return 0;
        uint64_t header[] = {tuple->xmin, tuple->command, tuple->bytes << 16 | tuple->flags};
        for (int w = 0; w < HEADER_WORDS + store->kept; w++) {
            uint64_t word =
                w < HEADER_WORDS ? header[w] : (uint64_t)tuple->values[w - HEADER_WORDS];
            length = put_number(out, length, (int64_t)(word - before[w]));
            before[w] = word;
        }
    }
    return length;
}

void page_pack(TupleStore *store, HeapPage *page)
{
    if (!page->items || page->prune_xid || page->summary)
        return;
    int length = encode(store, page, NULL);
    if (length == 0 || length > UINT16_MAX)
        return;

    uint8_t *packed = arena_alloc(store->arena, length);
    encode(store, page, packed);
    page_release_items(store, page);
    page->packed = packed;
    page->room = (uint16_t)length;
}

void page_unpack(TupleStore *store, HeapPage *page)
{
    uint64_t words[HEADER_WORDS + MAX_KEPT_COLUMNS] = {0};
    const uint8_t *in = page->packed;

    page->items = ARENA_ARRAY(store->arena, Item, page->count);
    for (int i = 0; i < page->count; i++) {
        int64_t code = get_number(&in);
        page->items[i].code = (uintptr_t)code;
        if (code >= 0)
            continue;
        for (int w = 0; w < HEADER_WORDS + store->kept; w++)
            words[w] += (uint64_t)get_number(&in);
        Tuple header = {.xmin = (Xid)words[XMIN_WORD],
                        .command = (uint32_t)words[COMMAND_WORD],
                        .bytes = (uint16_t)(words[REST_WORD] >> 16),
                        .flags = (uint16_t)words[REST_WORD]};
        page->items[i].tuple = tuple_create(store, &header, (int64_t *)words + HEADER_WORDS);
    }
    arena_release(store->arena, page->packed, page->room);
    page->packed = NULL;
    page->room = page->count;
}
