/*
 * What the files of models/replication share.
 *
 *   replayed   readable   flushed   written   sent   the primary's flush
 *  ----|----------|----------|---------|--------|----------|-->  LSN
 *       the startup process   the walreceiver    the walsender
 */
#pragma once

#include "models/access/nbtree/btree_page.h"
#include "models/replication/standby.h"
#include "models/transam/window.h"
#include "models/wal/stream.h"

/* WAL up to `written`; or a reply with all three positions; or feedback, which has an xmin. */
typedef struct Message {
    Time arrives;
    Lsn written, flushed, replayed;
    Xid xmin;
} Message;

/* A process at one end of the connection, with the messages that are on their way to it. */
typedef struct Endpoint {
    Proc proc;
    Signal latch;
    Window inbox;
} Endpoint;

/* A block that the prefetcher has looked at, and that replay has yet to pass. */
typedef struct Prefetched {
    const Streamed *streamed;
    PageTag tag;
    BufferDescriptor *recent; /* where the pool had it */
    bool is_read;             /* the kernel has been asked for it */
} Prefetched;

enum { RECENT_BLOCKS = 4 };

typedef struct Prefetcher {
    int depth;               /* 0 if it is off */
    const Streamed *decoded; /* the last record that it has looked at, until that is replayed */
    Window queue;            /* of Prefetched */
    int reads;               /* in the queue */
    PageTag recent[RECENT_BLOCKS];
    int next_recent;
} Prefetcher;

/* What the startup process is waiting for, and the timer that then cancels those who have it. */
typedef struct Blockage {
    const Buffer *buffer; /* or else: */
    LockTag tag;
    Time check_at; /* TIME_NEVER while there is none */
    Proc timer;
    Signal latch;
} Blockage;

/* A transaction of the primary has locked the table, and perhaps given it new files. */
typedef struct HeldLock {
    Xid xid;
    LockTag tag;
} HeldLock;

typedef struct Replacement {
    Xid xid;
    CatalogEntry *entry;
    Table *before, *after; /* either may be NULL */
} Replacement;

struct Standby {
    Server *primary, *server;
    Wal *source; /* the primary's */
    Time delay;  /* of the network, one way */
    ReplayStats stats;

    Endpoint walsender;
    Lsn sent;
    Xid held_xmin;
    Time held_since;
    Proc snapshot_logger;

    Endpoint walreceiver;
    Lsn written, flushed;
    Lsn batch_start; /* latestChunkStart */
    bool must_reply;

    Accessor startup;
    Signal startup_latch;
    Lsn readable, replayed;
    Time receipt_time;              /* XLogReceiptTime */
    VECTOR(CatalogEntry *) entries; /* the standby's, by the primary's relation numbers */
    VECTOR(HeldLock) locks;
    VECTOR(Replacement) replacements;
    Prefetcher prefetcher;
    Blockage blockage;

    Process *awaiter; /* of standby_await */
    Lsn goal;
};

/* standby.c */
void endpoint_start(Endpoint *endpoint, Instance *instance, const char *title, ProcessMain *main,
                    Standby *standby);
void endpoint_send(Endpoint *from, Endpoint *to, Time delay, Message message);
bool endpoint_receive(Endpoint *self, Message *message);
void endpoint_wait(Endpoint *self, Time deadline);
bool standby_has_replayed(const Standby *standby, Lsn lsn);

void walsender_start(Standby *standby);
void walreceiver_start(Standby *standby);
void walreceiver_force_reply(Standby *standby);
void startup_start(Standby *standby);

/* redo_pages.c */
void redo_pages(Standby *standby, const Streamed *streamed);

/* redo_tables.c. The primary's relation numbers lead to the standby's tables by their names. */
typedef struct RedoTarget {
    Table *table;
    BTree *tree;
    Fork *fork; /* NULL if there is no such file just now */
} RedoTarget;

CatalogEntry *redo_find_entry(Standby *standby, uint32_t relation);
RedoTarget redo_find_target(Standby *standby, const WalBlock *block);
void redo_lock(Standby *standby, const WalRecord *record);
void redo_replace_table(Standby *standby, const WalRecord *record);
void redo_truncate(Standby *standby, const Streamed *streamed);
void redo_settle_tables(Standby *standby, XidTree tree, bool committed, Lsn end);

/* prefetch.c */
void prefetch_init(Standby *standby);
void prefetch_ahead(Standby *standby, const Streamed *next);
Buffer *prefetch_pin_recent(Standby *standby, const Streamed *streamed, PageTag tag);
void prefetch_pass(Standby *standby, const Streamed *replayed);

/* conflicts.c */
void conflicts_init(Standby *standby);
void conflicts_clear_snapshots(Standby *standby, Xid horizon);
void conflicts_take_lock(Standby *standby, LockTag tag);
void conflicts_take_cleanup_lock(Standby *standby, Buffer *buffer);
