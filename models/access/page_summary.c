#include "models/access/page_summary.h"

#include <string.h>

PageSummary *page_summary(TupleStore *store, HeapPage *page)
{
    if (!page->summary) {
        page->summary = ARENA_NEW(store->arena, PageSummary);
        page->summary->tagged_column = -1;
        for (int offset = 1; offset <= page->count; offset++)
            summary_note_item(page->summary, offset, page_header(page, offset) != NULL);
    }
    return page->summary;
}

void summary_forget(PageSummary *summary)
{
    for (int i = 0; i < OFFSET_SET_WORDS; i++)
        summary->doubtful.words[i] |= summary->visible.words[i] | summary->dead.words[i];
    summary->visible = summary->dead = (OffsetSet){0};
    summary->newest = summary->last_completion = summary->searches = 0;
    memset(summary->tags, 0, sizeof summary->tags);
}

bool summary_fit(PageSummary *summary, const SnapshotView *view)
{
    if (summary->newest >= view->xmin) {
        if (view->xmin <= summary->floor)
            return view->xmin == summary->floor && !view->overflowed &&
                   view->completions >= summary->last_completion;
        summary_forget(summary);
    }
    summary->floor = view->xmin;
    summary->searches = 0;
    return true;
}

bool summary_settle(PageSummary *summary, const HeapPage *page, int offset, const Xact *xact,
                    const SnapshotView *view)
{
    const Tuple *tuple = page_header(page, offset);
    bool visible = false;

    if (!(tuple->flags & XMIN_INVALID)) {
        visible = tuple->flags & (XMAX_INVALID | XMAX_LOCK_ONLY);
        if (!(tuple->flags & XMIN_COMMITTED) || (!visible && !tuple_has_ended(tuple)))
            return false;

        Xid xmax = visible ? INVALID_XID : tuple->xmax;
        Xid newest = (Xid)larger(tuple->xmin, xmax);
        if (newest >= view->horizon) {
            /* The members of a run would share one search. */
            Xid last = visible ? tuple->xmin : xmax;
            if (tuple == page->run || !snapshot_sees_as_old(xact, view, last))
                return false;
            summary->last_completion =
                (uint32_t)larger(summary->last_completion, xid_peek_completion(xact, last));
            summary->searches += (tuple->xmin >= summary->floor) + (xmax >= summary->floor);
        }
        summary->newest = (Xid)larger(summary->newest, newest);
    }
    offset_set_put(&summary->doubtful, offset, false);
    offset_set_put(visible ? &summary->visible : &summary->dead, offset, true);
    return visible;
}

void summary_leave_trail(PageSummary *summary)
{
    if (summary->trails) {
        Position position = {{summary->block}};
        trails_cut(summary->trails, &position, &position);
    }
    summary->trails = NULL;
}

void summary_note_item(PageSummary *summary, int offset, bool has_tuple)
{
    bool settled =
        offset_set_has(&summary->visible, offset) || offset_set_has(&summary->dead, offset);

    summary_leave_trail(summary);
    summary->tuples += has_tuple - (settled || offset_set_has(&summary->doubtful, offset));
    if (settled && summary->searches > 0)
        summary_forget(summary);
    offset_set_put(&summary->visible, offset, false);
    offset_set_put(&summary->dead, offset, false);
    offset_set_put(&summary->doubtful, offset, has_tuple);
    summary->tags[offset] = 0;
}

void summary_note_superseded(const HeapPage *page, const Tuple *tuple)
{
    PageSummary *summary = page->summary;
    int offset = 1;

    while (page->items[offset - 1].tuple != tuple)
        offset++;
    if (!offset_set_has(&summary->visible, offset))
        return;
    summary->searches -= tuple->xmin >= summary->floor;
    offset_set_put(&summary->visible, offset, false);
    offset_set_put(&summary->doubtful, offset, true);
    summary->tags[offset] = 0;
}
