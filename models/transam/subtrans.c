#include "models/transam/subtrans.h"

#include "models/transam/transam_state.h"

void subtrans_extend(Proc *self, Transam *transam, Xid xid)
{
    if (xid % SUBTRANS_XIDS_PER_PAGE == 0)
        slru_add_page(self, &transam->subtrans, subtrans_page(xid));
}

void subtrans_store_parent(Xact *xact, Xid xid)
{
    int page = subtrans_page(xid);
    slru_visit_range(xact->proc, &xact->transam->subtrans, page, page, true);
}

Xid subtrans_topmost(Xact *xact, Xid xid)
{
    while (xid >= xact->transaction_xmin) {
        slru_consult(xact->proc, &xact->transam->subtrans, subtrans_page(xid));
        const XidRecord *record = xid_record(xact->transam, xid);
        if (!record || !record->parent)
            break;
        xid -= record->parent;
    }
    return xid;
}
