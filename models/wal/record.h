/*
 * A WAL record (xlogrecord.h): its kind, its transaction, its length and the pages that it changes.
 * It carries what redo needs only if a standby will replay it: see stream.h.
 */
#pragma once

#include "sim/base.h"

/* XIDs only grow: see models/transam/wraparound.h. */
typedef uint32_t Xid;

/*
 * Each kind has PostgreSQL's name, and the bytes that every record of it has in the compact format:
 * its header, its usual block references and its fixed data. Those that begin with WAL_ are pgsim's
 * own. They stand for changes to the catalogs, whose pages are not modelled, for those of a
 * workload that is described by its pages, and for what the host tells a standby without logging
 * it.
 */
/* clang-format off */
#define WAL_KINDS(X) \
    X(WAL_OPAQUE,                     0) \
    X(WAL_TABLE_REPLACED,             0) /* by CREATE, DROP or TRUNCATE */ \
    X(WAL_STATISTICS,                 0) \
    X(WAL_MULTIXACT_MEMBERS,          0) \
    X(WAL_DESCRIBED_CHANGE,          72) /* about a HOT update's, or an index insertion's */ \
    X(XLOG_CHECKPOINT_ONLINE,       114) \
    X(XLOG_NEXTOID,                  30) \
    X(XLOG_FPI,                      24) \
    X(XLOG_FPI_FOR_HINT,             44) \
    X(XLOG_XACT_COMMIT,              34) \
    X(XLOG_XACT_ABORT,               34) \
    X(XLOG_XACT_PREPARE,             88) \
    X(XLOG_XACT_COMMIT_PREPARED,     42) \
    X(XLOG_XACT_ABORT_PREPARED,      42) \
    X(XLOG_XACT_ASSIGNMENT,          34) \
    X(CLOG_ZEROPAGE,                 30) \
    X(CLOG_TRUNCATE,                 38) \
    X(XLOG_MULTIXACT_TRUNCATE_ID,    46) \
    X(XLOG_MULTIXACT_ZERO_OFF_PAGE,  30) \
    X(XLOG_MULTIXACT_ZERO_MEM_PAGE,  30) \
    X(XLOG_MULTIXACT_CREATE_ID,      38) \
    X(XLOG_STANDBY_LOCK,             42) \
    X(XLOG_RUNNING_XACTS,            50) \
    X(XLOG_SMGR_TRUNCATE,            46) \
    X(XLOG_INVALIDATIONS,            92) \
    X(XLOG_SEQ_LOG,                  99) \
    X(XLOG_HEAP_INSERT,              49) \
    X(XLOG_HEAP_DELETE,              54) \
    X(XLOG_HEAP_UPDATE,              60) \
    X(XLOG_HEAP_HOT_UPDATE,          60) \
    X(XLOG_HEAP_CONFIRM,             48) \
    X(XLOG_HEAP_LOCK,                54) \
    X(XLOG_HEAP_INPLACE,            188) /* of a row of pg_class */ \
    X(XLOG_HEAP2_MULTI_INSERT,       50) \
    X(XLOG_HEAP2_LOCK_UPDATED,       54) \
    X(XLOG_HEAP2_PRUNE,              54) \
    X(XLOG_HEAP2_FREEZE_PAGE,        52) \
    X(XLOG_HEAP2_VACUUM,             48) \
    X(XLOG_HEAP2_VISIBLE,            59) \
    X(XLOG_BTREE_INSERT,             48) /* _LEAF and _UPPER */ \
    X(XLOG_BTREE_SPLIT,              72) /* _L and _R */ \
    X(XLOG_BTREE_NEWROOT,            90) \
    X(XLOG_BTREE_DEDUP,              48) \
    X(XLOG_BTREE_DELETE,             54) \
    X(XLOG_BTREE_VACUUM,             54) \
    X(XLOG_BTREE_MARK_PAGE_HALFDEAD, 74) \
    X(XLOG_BTREE_UNLINK_PAGE,        93) \
    X(XLOG_BTREE_REUSE_PAGE,         51) \
    X(XLOG_BTREE_META_CLEANUP,       72)
/* clang-format on */

#define X(kind, bytes) kind,
typedef enum WalKind { WAL_KINDS(X) } WalKind;
#undef X

/* Records list line pointers by their offsets, and refer to further pages of the same relation. */
enum { WAL_OFFSET_BYTES = 2, WAL_BLOCK_REFERENCE_BYTES = 8, WAL_MAX_BLOCKS = 32 };

typedef struct WalBlock {
    uint32_t relation, block;
    uint8_t fork; /* a ForkKind */
    bool has_image;
    bool rebuilt; /* redo makes the page from nothing */
    void *data;   /* from wal_data, or NULL */
} WalBlock;

typedef struct WalRecord {
    WalKind kind;
    Xid xid;   /* 0 for none */
    int bytes; /* beyond its kind's fixed length, images included */
    int block_count;
    const WalBlock *blocks;

    /* For redo: */
    Xid horizon;       /* snapshotConflictHorizon: the newest XID whose work it removes, or 0 */
    uint32_t relation; /* of a record that is about a whole table */
    uint64_t value;    /* as its kind has it */
    void *data;        /* from wal_data, or NULL */
} WalRecord;

/* The whole length in the compact format, without padding. */
static inline int wal_record_bytes(const WalRecord *record)
{
#define X(kind, bytes) bytes,
    static const uint8_t fixed_bytes[] = {WAL_KINDS(X)};
#undef X
    return fixed_bytes[record->kind] + record->bytes;
}
