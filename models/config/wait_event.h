/*
 * Wait events, under the names that PostgreSQL gave them in 10, in 13 and in 17 (NULL: unchanged).
 * Releases before 10 use 10's names, and an event that a release does not report yet has the name
 * that it was later given. Each kind of LWLock is also the event of waiting for it.
 */
#pragma once

#include "models/config/mechanisms.h"

/* clang-format off */
#define LWLOCK_KINDS(X) \
    X(BUFFER_MAPPING,          "LWLock:buffer_mapping", "LWLock:BufferMapping", NULL) \
    X(BUFFER_CONTENT,          "LWLock:buffer_content", "LWLock:BufferContent", NULL) \
    X(BUFFER_IO_LOCK,          "LWLock:buffer_io", "LWLock:BufferIO", NULL) \
    X(BUF_FREELIST,            "LWLock:BufFreelistLock", NULL, NULL) \
    X(AIO_WORKER_QUEUE,        "LWLock:AioWorkerSubmissionQueue", NULL, NULL) \
    X(AIO_URING_COMPLETION,    "LWLock:AioUringCompletion", NULL, NULL) \
    X(SYNC_SCAN,               "LWLock:SyncScanLock", "LWLock:SyncScan", NULL) \
    X(PROC_ARRAY,              "LWLock:ProcArrayLock", "LWLock:ProcArray", NULL) \
    X(XID_GEN,                 "LWLock:XidGenLock", "LWLock:XidGen", NULL) \
    X(OID_GEN,                 "LWLock:OidGenLock", "LWLock:OidGen", NULL) \
    X(NOTIFY_QUEUE,            "LWLock:AsyncQueueLock", "LWLock:NotifyQueue", NULL) \
    X(NOTIFY_SLRU,             "LWLock:AsyncCtlLock", "LWLock:NotifySLRU", NULL) \
    X(NOTIFY_BUFFER,           "LWLock:async", "LWLock:NotifyBuffer", NULL) \
    X(TWO_PHASE_STATE,         "LWLock:TwoPhaseStateLock", "LWLock:TwoPhaseState", NULL) \
    X(LOCK_MANAGER,            "LWLock:lock_manager", "LWLock:LockManager", NULL) \
    X(LOCK_FAST_PATH,          "LWLock:proc", "LWLock:LockFastPath", NULL) \
    X(WAL_INSERT,              "LWLock:wal_insert", "LWLock:WALInsert", NULL) \
    X(WAL_BUF_MAPPING,         "LWLock:WALBufMappingLock", "LWLock:WALBufMapping", NULL) \
    X(WAL_WRITE_LOCK,          "LWLock:WALWriteLock", "LWLock:WALWrite", NULL) \
    X(CONTROL_FILE,            "LWLock:ControlFileLock", "LWLock:ControlFile", NULL) \
    X(SYNC_REP_LOCK,           "LWLock:SyncRepLock", "LWLock:SyncRep", NULL) \
    X(CHECKPOINTER_COMM,       "LWLock:CheckpointerCommLock", "LWLock:CheckpointerComm", NULL) \
    X(XACT_SLRU,               "LWLock:CLogControlLock", "LWLock:XactSLRU", NULL) \
    X(XACT_BUFFER,             "LWLock:clog", "LWLock:XactBuffer", NULL) \
    X(SUBTRANS_SLRU,           "LWLock:SubtransControlLock", "LWLock:SubtransSLRU", NULL) \
    X(SUBTRANS_BUFFER,         "LWLock:subtrans", "LWLock:SubtransBuffer", NULL) \
    X(MULTIXACT_GEN,           "LWLock:MultiXactGenLock", "LWLock:MultiXactGen", NULL) \
    X(MULTIXACT_OFFSET_SLRU,   "LWLock:MultiXactOffsetControlLock", "LWLock:MultiXactOffsetSLRU", NULL) \
    X(MULTIXACT_OFFSET_BUFFER, "LWLock:multixact_offset", "LWLock:MultiXactOffsetBuffer", NULL) \
    X(MULTIXACT_MEMBER_SLRU,   "LWLock:MultiXactMemberControlLock", "LWLock:MultiXactMemberSLRU", NULL) \
    X(MULTIXACT_MEMBER_BUFFER, "LWLock:multixact_member", "LWLock:MultiXactMemberBuffer", NULL)

#define OTHER_WAITS(X) \
    X(LOCK_RELATION,           "Lock:relation", NULL, NULL) \
    X(LOCK_EXTEND,             "Lock:extend", NULL, NULL) \
    X(LOCK_OBJECT,             "Lock:object", NULL, NULL) \
    X(LOCK_ADVISORY,           "Lock:advisory", NULL, NULL) \
    X(LOCK_TUPLE,              "Lock:tuple", NULL, NULL) \
    X(LOCK_TRANSACTION,        "Lock:transactionid", NULL, NULL) \
    X(BUFFER_PIN,              "BufferPin:BufferPin", NULL, NULL) \
    X(BUFFER_IO,               "IPC:BufferIO", NULL, "IPC:BufferIo") \
    X(PROC_ARRAY_GROUP_UPDATE, "IPC:ProcArrayGroupUpdate", NULL, "IPC:ProcarrayGroupUpdate") \
    X(XACT_GROUP_UPDATE,       "IPC:ClogGroupUpdate", "IPC:XactGroupUpdate", NULL) \
    X(MULTIXACT_CREATION,      "IPC:MultixactCreation", NULL, NULL) \
    X(CHECKPOINT_DONE,         "IPC:CheckpointDone", NULL, NULL) \
    X(EXECUTE_GATHER,          "IPC:ExecuteGather", NULL, NULL) \
    X(MESSAGE_QUEUE_SEND,      "IPC:MessageQueueSend", NULL, NULL) \
    X(PARALLEL_FINISH,         "IPC:ParallelFinish", NULL, NULL) \
    X(SYNC_REP,                "IPC:SyncRep", NULL, NULL) \
    X(RECOVERY_CONFLICT,       "IPC:RecoveryConflictSnapshot", NULL, NULL) \
    X(CONTROL_FILE_SYNC,       "IO:ControlFileSyncUpdate", NULL, NULL) \
    X(AIO_IO_COMPLETION,       "IO:AioIoCompletion", NULL, NULL) \
    X(AIO_URING_SUBMIT,        "IO:AioIoUringSubmit", NULL, NULL) \
    X(AIO_URING_EXECUTION,     "IO:AioIoUringExecution", NULL, NULL) \
    X(DATA_FILE_PREFETCH,      "IO:DataFilePrefetch", NULL, NULL) \
    X(DATA_FILE_READ,          "IO:DataFileRead", NULL, NULL) \
    X(DATA_FILE_WRITE,         "IO:DataFileWrite", NULL, NULL) \
    X(DATA_FILE_EXTEND,        "IO:DataFileExtend", NULL, NULL) \
    X(DATA_FILE_FLUSH,         "IO:DataFileFlush", NULL, NULL) \
    X(DATA_FILE_SYNC,          "IO:DataFileSync", NULL, NULL) \
    X(DATA_FILE_TRUNCATE,      "IO:DataFileTruncate", NULL, NULL) \
    X(BUF_FILE_READ,           "IO:BufFileRead", NULL, "IO:BuffileRead") \
    X(BUF_FILE_WRITE,          "IO:BufFileWrite", NULL, "IO:BuffileWrite") \
    X(SLRU_READ,               "IO:SLRURead", NULL, "IO:SlruRead") \
    X(SLRU_WRITE,              "IO:SLRUWrite", NULL, "IO:SlruWrite") \
    X(SLRU_SYNC,               "IO:SLRUSync", NULL, "IO:SlruSync") \
    X(WAL_READ,                "IO:WALRead", NULL, "IO:WalRead") \
    X(WAL_WRITE,               "IO:WALWrite", NULL, "IO:WalWrite") \
    X(WAL_SYNC,                "IO:WALSync", NULL, "IO:WalSync") \
    X(WAL_INIT_WRITE,          "IO:WALInitWrite", NULL, "IO:WalInitWrite") \
    X(WAL_INIT_SYNC,           "IO:WALInitSync", NULL, "IO:WalInitSync") \
    X(TWO_PHASE_FILE_READ,     "IO:TwophaseFileRead", NULL, NULL) \
    X(TWO_PHASE_FILE_WRITE,    "IO:TwophaseFileWrite", NULL, NULL) \
    X(PG_SLEEP,                "Timeout:PgSleep", NULL, NULL) \
    X(COMMIT_DELAY,            "Timeout:CommitDelay", NULL, NULL) \
    X(RECOVERY_APPLY_DELAY,    "Timeout:RecoveryApplyDelay", NULL, NULL) \
    X(SPIN_DELAY,              "Timeout:SpinDelay", NULL, NULL) \
    X(VACUUM_TRUNCATE,         "Timeout:VacuumTruncate", NULL, NULL) \
    X(VACUUM_DELAY,            "Timeout:VacuumDelay", NULL, NULL)
/* clang-format on */

#define X(id, name_in_10, name_in_13, name_in_17) WAIT_##id,
typedef enum WaitEvent { LWLOCK_KINDS(X) OTHER_WAITS(X) WAIT_EVENT_COUNT } WaitEvent;
#undef X

#define X(id, name_in_10, name_in_13, name_in_17) +1
enum { LWLOCK_KIND_COUNT = 0 LWLOCK_KINDS(X) };
#undef X

enum { WAIT_NAME_ERAS = 3 };

/* "TYPE:EVENT", for a value of the switch wait_names or for a server. */
const char *wait_event_name_in(WaitEvent event, int era);
const char *wait_event_name(WaitEvent event, const Mechanisms *mechanisms);

/* The part after the colon. */
const char *wait_event_short_name(WaitEvent event, const Mechanisms *mechanisms);
