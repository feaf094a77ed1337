-- A database that pgsim 0.1.0 wrote, with one shard of a sweep. Its comments are left out.
PRAGMA application_id = 0x5047536d;
PRAGMA user_version = 2;
BEGIN TRANSACTION;
CREATE TABLE axes ( sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE, ordinal INTEGER NOT NULL, name TEXT NOT NULL, unit TEXT NOT NULL, stride INTEGER NOT NULL, size INTEGER NOT NULL, paths TEXT , PRIMARY KEY (sweep_id, ordinal) ) WITHOUT ROWID;
INSERT INTO "axes" VALUES
(1,0,'build','',1,2,'postgres.settings.fsync');
CREATE TABLE axis_values ( sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE, axis INTEGER NOT NULL, ordinal INTEGER NOT NULL, type TEXT NOT NULL, value, quantity REAL, PRIMARY KEY (sweep_id, axis, ordinal) ) WITHOUT ROWID;
INSERT INTO "axis_values" VALUES
(1,0,0,'text','master',NULL), (1,0,1,'text','patched',NULL);
CREATE TABLE client_groups ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, ordinal INTEGER NOT NULL, name TEXT NOT NULL, clients INTEGER NOT NULL, threads INTEGER NOT NULL, protocol TEXT NOT NULL, transactions INTEGER NOT NULL, rate REAL NOT NULL, latency_limit_ms REAL NOT NULL, connect INTEGER NOT NULL, idle INTEGER NOT NULL, PRIMARY KEY (run_id, ordinal) ) WITHOUT ROWID;
INSERT INTO "client_groups" VALUES
(1,0,'main',3,1,'simple',0,0.0,0.0,0,0);
CREATE TABLE commands ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, client_group INTEGER NOT NULL, script INTEGER NOT NULL, ordinal INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (run_id, client_group, script, ordinal) ) WITHOUT ROWID;
INSERT INTO "commands" VALUES
(1,0,0,0,'\set aid random(1, 100000 * :scale)'), (1,0,0,1,'\set bid random(1, 1 * :scale)'), (1,0,0,2,'\set tid random(1, 10 * :scale)'),
(1,0,0,3,'\set delta random(-5000, 5000)'), (1,0,0,4,'BEGIN;'), (1,0,0,5,'UPDATE pgbench_accounts SET abalance = abalance + :delta WHERE aid = :aid;'),
(1,0,0,6,'SELECT abalance FROM pgbench_accounts WHERE aid = :aid;'), (1,0,0,7,'UPDATE pgbench_tellers SET tbalance = tbalance + :delta WHERE tid = :tid;'), (1,0,0,8,'UPDATE pgbench_branches SET bbalance = bbalance + :delta WHERE bid = :bid;'),
(1,0,0,9,'INSERT INTO pgbench_history (tid, bid, aid, delta, mtime) VALUES (:tid, :bid, :aid, :delta, CURRENT_TIMESTAMP);'), (1,0,0,10,'END;');
CREATE TABLE metrics ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, ordinal INTEGER NOT NULL, name TEXT NOT NULL, value REAL, half_width REAL, PRIMARY KEY (run_id, ordinal) ) WITHOUT ROWID;
INSERT INTO "metrics" VALUES
(1,0,'transactions',90.0,NULL), (1,1,'tps',2250.0,1.86890271346851886847e+03), (1,2,'latency_avg_ms',1.10696707777777780812e+00,1.7336623732536729503e-01),
(1,3,'latency_stddev_ms',8.79192944843548929156e-01,NULL), (1,4,'group.main.transactions',90.0,NULL), (1,5,'group.main.tps',2.65736196296375555905e+03,4.26536577903308511839e+02),
(1,6,'group.main.latency_avg_ms',1.10696707777777780812e+00,NULL), (1,7,'group.main.latency_stddev_ms',8.79192944843548929156e-01,NULL), (1,8,'group.main.failed',0.0,NULL),
(1,9,'cpu_busy',0.065577703125,NULL), (1,10,'active_backends',2.191517075,NULL), (1,11,'active.cpu',2.61368417583513479307e-01,NULL),
(1,12,'active.run_queue',0.0,NULL), (1,13,'wait.LWLock:BufferContent',9.09495537469175358881e-04,NULL), (1,14,'wait.Lock:tuple',2.40676199157608648737e-02,NULL),
(1,15,'wait.Lock:transactionid',0.429372230649857,NULL), (1,16,'wait.IO:DataFileRead',3.44818212287942120475e-03,NULL), (1,17,'wait.IO:DataFileExtend',2.18718350620197659033e-04,NULL),
(1,18,'wait.IO:WalWrite',1.57321270243810443223e-02,NULL), (1,19,'wait.IO:WalSync',2.6488320881551880026e-01,NULL), (1,20,'hit_ratio',0.931047619047619,1.03728816866918063105e-02),
(1,21,'heap_blks_hit',1966.0,NULL), (1,22,'heap_blks_read',100.0,NULL), (1,23,'idx_blks_hit',478.0,NULL),
(1,24,'idx_blks_read',81.0,NULL), (1,25,'buffers_alloc',185.0,NULL), (1,26,'buffers_backend',0.0,NULL),
(1,27,'buffers_clean',0.0,NULL), (1,28,'buffers_checkpoint',0.0,NULL), (1,29,'buffers_autovacuum',0.0,NULL),
(1,30,'dropped_blocks',0.0,NULL), (1,31,'n_tup_ins',91.0,NULL), (1,32,'n_tup_upd',276.0,NULL),
(1,33,'n_tup_hot_upd',184.0,NULL), (1,34,'n_tup_del',0.0,NULL), (1,35,'xids',93.0,NULL),
(1,36,'multixacts',0.0,NULL), (1,37,'multixact_members',0.0,NULL), (1,38,'wal_bytes',1403144.0,NULL),
(1,39,'wal_records',752.0,NULL), (1,40,'wal_fpi',176.0,NULL), (1,41,'wal_write',91.0,NULL),
(1,42,'wal_sync',90.0,NULL), (1,43,'wal_buffers_full',0.0,NULL), (1,44,'wal_segments_created',0.0,NULL),
(1,45,'checkpoints_timed',0.0,NULL), (1,46,'checkpoints_req',0.0,NULL), (1,47,'maxwritten_clean',0.0,NULL),
(1,48,'buffers_backend_fsync',0.0,NULL), (1,49,'device_read_bytes',0.0,NULL), (1,50,'device_write_bytes',2146304.0,NULL),
(1,51,'device_flushes',91.0,NULL), (1,52,'context_switches',3067.0,NULL), (1,53,'deadlocks',0.0,NULL),
(1,54,'vacuums',0.0,NULL), (1,55,'slru.transaction.blks_hit',271.0,NULL), (1,56,'slru.transaction.blks_read',0.0,NULL),
(1,57,'slru.transaction.blks_zeroed',0.0,NULL), (1,58,'slru.transaction.blks_written',0.0,NULL), (1,59,'slru.subtransaction.blks_hit',0.0,NULL),
(1,60,'slru.subtransaction.blks_read',0.0,NULL), (1,61,'slru.subtransaction.blks_zeroed',0.0,NULL), (1,62,'slru.subtransaction.blks_written',0.0,NULL),
(1,63,'slru.multixact_offset.blks_hit',0.0,NULL), (1,64,'slru.multixact_offset.blks_read',0.0,NULL), (1,65,'slru.multixact_offset.blks_zeroed',0.0,NULL),
(1,66,'slru.multixact_offset.blks_written',0.0,NULL), (1,67,'slru.multixact_member.blks_hit',0.0,NULL), (1,68,'slru.multixact_member.blks_read',0.0,NULL),
(1,69,'slru.multixact_member.blks_zeroed',0.0,NULL), (1,70,'slru.multixact_member.blks_written',0.0,NULL), (1,71,'simulated_seconds',0.04,NULL),
(1,72,'group.main.seconds',0.033868175,NULL), (1,73,'group.main.connection_seconds',0.006131825,NULL), (1,74,'group.main.latency_p50_ms',7.01585642857142866013e-01,NULL),
(1,75,'group.main.latency_p95_ms',2.4412155,NULL), (1,76,'group.main.latency_p99_ms',6.2586875,NULL), (1,77,'group.main.script.0.transactions',90.0,NULL),
(1,78,'group.main.script.0.failed',0.0,NULL), (1,79,'group.main.script.0.latency_avg_ms',1.10696707777777780812e+00,NULL), (1,80,'group.main.script.0.latency_stddev_ms',8.79192944843548929156e-01,NULL),
(1,81,'group.main.script.0.command.0.latency_ms',1.37924731182795723069e-04,NULL), (1,82,'group.main.script.0.command.0.failed',0.0,NULL), (1,83,'group.main.script.0.command.1.latency_ms',1.37258064516129031163e-04,NULL),
(1,84,'group.main.script.0.command.1.failed',0.0,NULL), (1,85,'group.main.script.0.command.2.latency_ms',1.36795698924731181245e-04,NULL), (1,86,'group.main.script.0.command.2.failed',0.0,NULL),
(1,87,'group.main.script.0.command.3.latency_ms',1.36473118279569887454e-04,NULL), (1,88,'group.main.script.0.command.3.failed',0.0,NULL), (1,89,'group.main.script.0.command.4.latency_ms',2.70658924731182783107e-02,NULL),
(1,90,'group.main.script.0.command.4.failed',0.0,NULL), (1,91,'group.main.script.0.command.5.latency_ms',9.03952365591397799526e-02,NULL), (1,92,'group.main.script.0.command.5.failed',0.0,NULL),
(1,93,'group.main.script.0.command.6.latency_ms',5.29020107526881680493e-02,NULL), (1,94,'group.main.script.0.command.6.failed',0.0,NULL), (1,95,'group.main.script.0.command.7.latency_ms',1.31021217391304345412e-01,NULL),
(1,96,'group.main.script.0.command.7.failed',0.0,NULL), (1,97,'group.main.script.0.command.8.latency_ms',4.55728296703296731351e-01,NULL), (1,98,'group.main.script.0.command.8.failed',0.0,NULL),
(1,99,'group.main.script.0.command.9.latency_ms',4.70177912087912097671e-02,NULL), (1,100,'group.main.script.0.command.9.failed',0.0,NULL), (1,101,'group.main.script.0.command.10.latency_ms',3.00757566666666642518e-01,NULL),
(1,102,'group.main.script.0.command.10.failed',0.0,NULL), (1,103,'latency_p50_ms',7.01585642857142866013e-01,NULL), (1,104,'latency_p95_ms',2.4412155,NULL),
(1,105,'latency_p99_ms',6.2586875,NULL), (1,106,'lwlock.BufferMapping.shared',2625.0,NULL), (1,107,'lwlock.BufferMapping.exclusive',185.0,NULL),
(1,108,'lwlock.BufferMapping.blocked',0.0,NULL), (1,109,'lwlock.BufferMapping.wait_seconds',0.0,NULL), (1,110,'lwlock.BufferContent.shared',1654.0,NULL),
(1,111,'lwlock.BufferContent.exclusive',1183.0,NULL), (1,112,'lwlock.BufferContent.blocked',27.0,NULL), (1,113,'lwlock.BufferContent.wait_seconds',7.9727e-05,NULL),
(1,114,'lwlock.ProcArray.shared',1278.0,NULL), (1,115,'lwlock.ProcArray.exclusive',93.0,NULL), (1,116,'lwlock.ProcArray.blocked',0.0,NULL),
(1,117,'lwlock.ProcArray.wait_seconds',0.0,NULL), (1,118,'lwlock.XidGen.shared',0.0,NULL), (1,119,'lwlock.XidGen.exclusive',96.0,NULL),
(1,120,'lwlock.XidGen.blocked',0.0,NULL), (1,121,'lwlock.XidGen.wait_seconds',0.0,NULL), (1,122,'lwlock.LockManager.shared',0.0,NULL),
(1,123,'lwlock.LockManager.exclusive',757.0,NULL), (1,124,'lwlock.LockManager.blocked',0.0,NULL), (1,125,'lwlock.LockManager.wait_seconds',0.0,NULL),
(1,126,'lwlock.LockFastPath.shared',0.0,NULL), (1,127,'lwlock.LockFastPath.exclusive',1832.0,NULL), (1,128,'lwlock.LockFastPath.blocked',0.0,NULL),
(1,129,'lwlock.LockFastPath.wait_seconds',0.0,NULL), (1,130,'lwlock.WALInsert.shared',0.0,NULL), (1,131,'lwlock.WALInsert.exclusive',752.0,NULL),
(1,132,'lwlock.WALInsert.blocked',0.0,NULL), (1,133,'lwlock.WALInsert.wait_seconds',0.0,NULL), (1,134,'lwlock.WALWrite.shared',0.0,NULL),
(1,135,'lwlock.WALWrite.exclusive',91.0,NULL), (1,136,'lwlock.WALWrite.blocked',0.0,NULL), (1,137,'lwlock.WALWrite.wait_seconds',0.0,NULL),
(1,138,'lwlock.CheckpointerComm.shared',0.0,NULL), (1,139,'lwlock.CheckpointerComm.exclusive',5.0,NULL), (1,140,'lwlock.CheckpointerComm.blocked',0.0,NULL),
(1,141,'lwlock.CheckpointerComm.wait_seconds',0.0,NULL), (1,142,'lwlock.XactSLRU.shared',181.0,NULL), (1,143,'lwlock.XactSLRU.exclusive',90.0,NULL),
(1,144,'lwlock.XactSLRU.blocked',0.0,NULL), (1,145,'lwlock.XactSLRU.wait_seconds',0.0,NULL), (1,146,'lwlock.MultiXactGen.shared',93.0,NULL),
(1,147,'lwlock.MultiXactGen.exclusive',0.0,NULL), (1,148,'lwlock.MultiXactGen.blocked',0.0,NULL), (1,149,'lwlock.MultiXactGen.wait_seconds',0.0,NULL),
(1,150,'usagecount.0',0.0,NULL), (1,151,'usagecount.1',2.0,NULL), (1,152,'usagecount.2',89.0,NULL),
(1,153,'usagecount.3',66.0,NULL), (1,154,'usagecount.4',2.0,NULL), (1,155,'usagecount.5',26.0,NULL),
(1,156,'buffers_dirty',183.0,NULL), (1,157,'heap_blocks',1646.0,NULL), (1,158,'idx_blocks',280.0,NULL),
(1,159,'drop_buffers_seconds',0.0,NULL), (1,160,'slru_bank.transaction.0.blks_hit',271.0,NULL), (1,161,'slru_bank.transaction.0.blks_read',0.0,NULL),
(1,162,'slru_bank.transaction.0.blks_zeroed',0.0,NULL), (1,163,'slru_bank.transaction.0.blks_written',0.0,NULL), (1,164,'relation.pgbench_branches.blks_hit',855.0,NULL),
(1,165,'relation.pgbench_branches.blks_read',2.0,NULL), (1,166,'relation.pgbench_accounts.blks_hit',663.0,NULL), (1,167,'relation.pgbench_accounts.blks_read',96.0,NULL),
(1,168,'relation.pgbench_accounts_pkey.blks_hit',478.0,NULL), (1,169,'relation.pgbench_accounts_pkey.blks_read',81.0,NULL), (1,170,'relation.pgbench_tellers.blks_hit',358.0,NULL),
(1,171,'relation.pgbench_tellers.blks_read',2.0,NULL), (1,172,'relation.pgbench_history.blks_hit',90.0,NULL), (1,173,'relation.pgbench_history.blks_read',0.0,NULL);
CREATE TABLE notes ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, kind TEXT NOT NULL, ordinal INTEGER NOT NULL, text TEXT NOT NULL, PRIMARY KEY (run_id, kind, ordinal) ) WITHOUT ROWID;
INSERT INTO "notes" VALUES
(1,'diagnosis',0,'Throughput is limited by row locks (Lock:transactionid), for which backends wait 45% of their active time. 89% of that is held up by the row bid = 1 of pgbench_branches, and a transaction visits 23 heap pages. The process that they wait for is in IO:WalSync (76%).'), (1,'diagnosis',1,'A row serves one transaction at a time, so more clients only lengthen its queue. Spread the changes over more rows, or hold them for less time: fewer round trips, or synchronous_commit.'), (1,'diagnosis',2,'Backends also wait for flushing WAL (IO:WalSync), 28% of their active time. There are 2250 fsyncs a second, each for 1.0 transactions; the storage device writes 51 MB/s, 3% of its limit.'),
(1,'diagnosis',3,'synchronous_commit, commit_delay, wal_buffers and the machine''s device_flush bear on that. Clients that commit at the same time share a flush.');
CREATE TABLE runs ( id INTEGER PRIMARY KEY AUTOINCREMENT, sweep_id INTEGER NOT NULL REFERENCES sweeps ON DELETE CASCADE, point INTEGER NOT NULL, reuse_key TEXT NOT NULL, release TEXT NOT NULL, machine TEXT NOT NULL, seed INTEGER NOT NULL, repeats INTEGER NOT NULL, scale INTEGER NOT NULL, duration_seconds REAL NOT NULL, progress_seconds REAL NOT NULL, fingerprint INTEGER NOT NULL, scenario TEXT NOT NULL, UNIQUE (sweep_id, point) );
INSERT INTO "runs" VALUES
(1,1,1,'4c1d114661970347966e952a7be7df844c9fc87cca7114700c57cb4cd4dbaead','18','default: 1 socket, 8 cores, 16 threads, 64GB',1,1,1,0.04,0.02,7658332440050816082,'name: bench
postgres:
  version: 18
  settings: {}
database:
  scale: 1
run:
  duration: 40ms
  start: cold
  progress: 20ms
  seed: 1
workload:
- name: main
  clients: 3
  per_command: on
  scripts:
  - builtin: tpcb-like
    weight: 1
machine:
  name: default
  sockets: 1
  cores: 8
  threads: 16
  memory: 64GB
  tmpfs: off
  costs:
    smt_slowdown: 1.55
    idle_slowdown: 1
    full_speed_load: 0.8
    all_cores_slowdown: 1
    cpu_jitter: 0.15
    atomic_local: 2.14ns
    line_transfer: 45ns
    line_transfer_remote: 130ns
    line_scan_overlap: 3
    core_cache_size: 1MB
    cache_size: 32MB
    cache_access: 16.9ns
    memory_access: 100ns
    tlb_reach: 6MB
    cache_scan_line: 0.663ns
    memory_scan_line: 2.33ns
    spin_poll: 26.6ns
    time_slice: 4030us
    wakeup_granularity: 200us
    sleeper_credit: 200us
    context_switch: 841ns
    cache_refill: 8331ns
    refill_work: 23.15us
    cache_processes: 3.039
    process_footprint: 256kB
    memory_refill: 17us
    wakeup_call: 841ns
    wakeup_lines: 13.53
    wakeup_interrupt: 0
    wakeup_latency: 4us
    deep_idle_after: 600us
    deep_wakeup: 40us
    latch_signal: 1981ns
    semaphore_sleep: 1812ns
    sleep_call: 841ns
    system_call: 157ns
    socket_send: 886ns
    socket_receive: 789ns
    process_fork: 468.4us
    page_read_cached: 1.67us
    page_write_cached: 1.72us
    page_allocate: 2.63us
    page_free: 1.09us
    file_open: 2.83us
    file_change: 8.64us
    sync_request: 40ns
    device_request: 3us
    device_read_latency: 80us
    device_write_latency: 20us
    device_flush: 200us
    device_read_rate: 3GB/s
    device_write_rate: 1500MB/s
    device_queue_depth: 32
    read_ahead: 128kB
    writeback_requests: 64
    writeback_interval: 5s
    dirty_expire: 30s
    dirty_background_ratio: 0.1
    dirty_ratio: 0.2
    wal_record: 111ns
    wal_crc_byte: 0.13ns
    wal_crc_table_byte: 2.3ns
    wal_copy_byte: 0.12ns
    wal_page_prepare: 500ns
    lock_local: 120ns
    lock_table: 120ns
    deadlock_edge: 20ns
    pgxact_entry: 1.6ns
    dense_entry: 0.5ns
    xid_compare: 0.4ns
    prepared_entry: 15ns
    slru_access: 25ns
    slru_search_slot: 0.6ns
    slru_victim_slot: 1.5ns
    slru_hash_lookup: 20ns
    multixact_cache_entry: 2ns
    multixact_member: 10ns
    backend_start: 1472us
    backend_exit: 401.5us
    client_command: 4.54us
    client_meta_command: 130ns
    client_poll: 25ns
    message: 1525ns
    extended_protocol: 758.1ns
    transaction: 948.2ns
    parse: 3879ns
    plan: 10.79us
    plan_range: 10.09us
    plan_modify: 10.91us
    plan_trivial: 2267ns
    table_first_use: 250us
    executor_start: 1387ns
    scan_start: 4752ns
    modify_start: 2037ns
    update_start: 6611ns
    utility: 150us
    row_scan: 49.12ns
    index_fetch: 32.81ns
    row_send: 177.5ns
    row_sort: 145.2ns
    row_form: 222ns
    row_copy: 222ns
    foreign_key_check: 2425ns
    buffer_lookup: 76.04ns
    buffer_header_check: 0.7ns
    page_checksum: 500ns
    page_zero: 776ns
    btree_search: 285.1ns
    btree_entry: 21.05ns
    btree_insert: 443.9ns
    tuple_visit: 14.03ns
    tuple_write: 166.5ns
');
CREATE TABLE scripts ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, client_group INTEGER NOT NULL, ordinal INTEGER NOT NULL, name TEXT NOT NULL, weight INTEGER NOT NULL, PRIMARY KEY (run_id, client_group, ordinal) ) WITHOUT ROWID;
INSERT INTO "scripts" VALUES
(1,0,0,'<builtin: TPC-B (sort of)>',1);
CREATE TABLE settings ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, ordinal INTEGER NOT NULL, name TEXT NOT NULL, unit TEXT NOT NULL, type TEXT NOT NULL, value, PRIMARY KEY (run_id, ordinal) ) WITHOUT ROWID;
INSERT INTO "settings" VALUES
(1,0,'autovacuum','','boolean',1), (1,1,'autovacuum_max_workers','','number',3), (1,2,'autovacuum_naptime','s','number',60),
(1,3,'autovacuum_vacuum_cost_delay','ms','number',2), (1,4,'autovacuum_vacuum_cost_limit','','number',-1), (1,5,'autovacuum_vacuum_insert_scale_factor','','number',0.2),
(1,6,'autovacuum_vacuum_insert_threshold','','number',1000), (1,7,'autovacuum_vacuum_max_threshold','','number',100000000), (1,8,'autovacuum_vacuum_scale_factor','','number',0.2),
(1,9,'autovacuum_vacuum_threshold','','number',50), (1,10,'backend_flush_after','8kB','number',0), (1,11,'bgwriter_delay','ms','number',200),
(1,12,'bgwriter_flush_after','8kB','number',64), (1,13,'bgwriter_lru_maxpages','','number',100), (1,14,'bgwriter_lru_multiplier','','number',2),
(1,15,'checkpoint_completion_target','','number',0.9), (1,16,'checkpoint_flush_after','8kB','number',32), (1,17,'checkpoint_timeout','s','number',300),
(1,18,'commit_delay','','number',0), (1,19,'commit_siblings','','number',5), (1,20,'data_checksums','','boolean',1),
(1,21,'deadlock_timeout','ms','number',1000), (1,22,'default_transaction_isolation','','text','read committed'), (1,23,'effective_io_concurrency','','number',16),
(1,24,'enable_indexonlyscan','','boolean',1), (1,25,'enable_indexscan','','boolean',1), (1,26,'enable_seqscan','','boolean',1),
(1,27,'fsync','','boolean',1), (1,28,'full_page_writes','','boolean',1), (1,29,'io_combine_limit','8kB','number',16),
(1,30,'max_connections','','number',100), (1,31,'max_locks_per_transaction','','number',64), (1,32,'max_prepared_transactions','','number',0),
(1,33,'max_wal_size','MB','number',1024), (1,34,'min_wal_size','MB','number',80), (1,35,'multixact_member_buffers','8kB','number',32),
(1,36,'multixact_offset_buffers','8kB','number',16), (1,37,'plan_cache_mode','','text','auto'), (1,38,'shared_buffers','8kB','number',16384),
(1,39,'subtransaction_buffers','8kB','number',32), (1,40,'synchronize_seqscans','','boolean',1), (1,41,'synchronous_commit','','text','on'),
(1,42,'transaction_buffers','8kB','number',32), (1,43,'vacuum_buffer_usage_limit','kB','number',2048), (1,44,'vacuum_cost_delay','ms','number',0),
(1,45,'vacuum_cost_limit','','number',200), (1,46,'vacuum_cost_page_dirty','','number',20), (1,47,'vacuum_cost_page_hit','','number',1),
(1,48,'vacuum_cost_page_miss','','number',2), (1,49,'wal_buffers','8kB','number',512), (1,50,'wal_log_hints','','boolean',0),
(1,51,'wal_writer_delay','ms','number',200), (1,52,'wal_writer_flush_after','8kB','number',128);
CREATE TABLE stretch_metrics ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, stretch INTEGER NOT NULL, ordinal INTEGER NOT NULL, name TEXT NOT NULL, value REAL, PRIMARY KEY (run_id, stretch, ordinal) ) WITHOUT ROWID;
INSERT INTO "stretch_metrics" VALUES
(1,0,0,'transactions',33.0), (1,0,1,'tps',1650.0), (1,0,2,'latency_avg_ms',1.20869378787878778425e+00),
(1,0,3,'latency_stddev_ms',8.37624454658340567014e-01), (1,0,4,'group.main.transactions',33.0), (1,0,5,'group.main.tps',2.37954885916856392208e+03),
(1,0,6,'group.main.latency_avg_ms',1.20869378787878778425e+00), (1,0,7,'group.main.latency_stddev_ms',8.37624454658340567014e-01), (1,0,8,'group.main.failed',0.0),
(1,0,9,'cpu_busy',0.067547003125), (1,0,10,'active_backends',1.8049333), (1,0,11,'active.cpu',2.95081125712512493119e-01),
(1,0,12,'active.run_queue',0.0), (1,0,13,'wait.LWLock:BufferContent',8.82470282973891605345e-04), (1,0,14,'wait.Lock:tuple',4.21467097980850607941e-02),
(1,0,15,'wait.Lock:transactionid',4.05104166453131520064e-01), (1,0,16,'wait.IO:DataFileRead',3.65470568912435725059e-03), (1,0,17,'wait.IO:DataFileExtend',1.56570882702424527595e-04),
(1,0,18,'wait.IO:WalWrite',1.49170609240795760952e-02), (1,0,19,'wait.IO:WalSync',2.38057190257390666188e-01), (1,0,20,'hit_ratio',9.21393034825870649306e-01),
(1,0,21,'heap_blks_hit',742.0), (1,0,22,'heap_blks_read',44.0), (1,0,23,'idx_blks_hit',184.0),
(1,0,24,'idx_blks_read',35.0), (1,0,25,'buffers_alloc',80.0), (1,0,26,'buffers_backend',0.0),
(1,0,27,'buffers_clean',0.0), (1,0,28,'buffers_checkpoint',0.0), (1,0,29,'buffers_autovacuum',0.0),
(1,0,30,'dropped_blocks',0.0), (1,0,31,'n_tup_ins',34.0), (1,0,32,'n_tup_upd',106.0),
(1,0,33,'n_tup_hot_upd',70.0), (1,0,34,'n_tup_del',0.0), (1,0,35,'xids',36.0),
(1,0,36,'multixacts',0.0), (1,0,37,'multixact_members',0.0), (1,0,38,'wal_bytes',551484.0),
(1,0,39,'wal_records',285.0), (1,0,40,'wal_fpi',71.0), (1,0,41,'wal_write',34.0),
(1,0,42,'wal_sync',33.0), (1,0,43,'wal_buffers_full',0.0), (1,0,44,'wal_segments_created',0.0),
(1,0,45,'checkpoints_timed',0.0), (1,0,46,'checkpoints_req',0.0), (1,0,47,'maxwritten_clean',0.0),
(1,0,48,'buffers_backend_fsync',0.0), (1,0,49,'device_read_bytes',0.0), (1,0,50,'device_write_bytes',811008.0),
(1,0,51,'device_flushes',34.0), (1,0,52,'context_switches',1178.0), (1,0,53,'deadlocks',0.0),
(1,0,54,'vacuums',0.0), (1,0,55,'slru.transaction.blks_hit',99.0), (1,0,56,'slru.transaction.blks_read',0.0),
(1,0,57,'slru.transaction.blks_zeroed',0.0), (1,0,58,'slru.transaction.blks_written',0.0), (1,0,59,'slru.subtransaction.blks_hit',0.0),
(1,0,60,'slru.subtransaction.blks_read',0.0), (1,0,61,'slru.subtransaction.blks_zeroed',0.0), (1,0,62,'slru.subtransaction.blks_written',0.0),
(1,0,63,'slru.multixact_offset.blks_hit',0.0), (1,0,64,'slru.multixact_offset.blks_read',0.0), (1,0,65,'slru.multixact_offset.blks_zeroed',0.0),
(1,0,66,'slru.multixact_offset.blks_written',0.0), (1,0,67,'slru.multixact_member.blks_hit',0.0), (1,0,68,'slru.multixact_member.blks_read',0.0),
(1,0,69,'slru.multixact_member.blks_zeroed',0.0), (1,0,70,'slru.multixact_member.blks_written',0.0), (1,1,0,'transactions',57.0),
(1,1,1,'tps',2850.0), (1,1,2,'latency_avg_ms',1.04807266666666665244e+00), (1,1,3,'latency_stddev_ms',8.97127315668463598541e-01),
(1,1,4,'group.main.transactions',57.0), (1,1,5,'group.main.tps',2850.0), (1,1,6,'group.main.latency_avg_ms',1.04807266666666665244e+00),
(1,1,7,'group.main.latency_stddev_ms',8.97127315668463598541e-01), (1,1,8,'group.main.failed',0.0), (1,1,9,'cpu_busy',0.063608403125),
(1,1,10,'active_backends',2.57810085), (1,1,11,'active.cpu',0.237766086613718), (1,1,12,'active.run_queue',0.0),
(1,1,13,'wait.LWLock:BufferContent',0.000928415969452863), (1,1,14,'wait.Lock:tuple',1.14104147632548974522e-02), (1,1,15,'wait.Lock:transactionid',4.46362348470580594383e-01),
(1,1,16,'wait.IO:DataFileRead',3.30359458203506681922e-03), (1,1,17,'wait.IO:DataFileExtend',2.6222791090581271502e-04), (1,1,18,'wait.IO:WalWrite',1.63027563487285614973e-02),
(1,1,19,'wait.IO:WalSync',2.83664155341324220049e-01), (1,1,20,'hit_ratio',0.937037037037037), (1,1,21,'heap_blks_hit',1224.0),
(1,1,22,'heap_blks_read',56.0), (1,1,23,'idx_blks_hit',294.0), (1,1,24,'idx_blks_read',46.0),
(1,1,25,'buffers_alloc',105.0), (1,1,26,'buffers_backend',0.0), (1,1,27,'buffers_clean',0.0),
(1,1,28,'buffers_checkpoint',0.0), (1,1,29,'buffers_autovacuum',0.0), (1,1,30,'dropped_blocks',0.0),
(1,1,31,'n_tup_ins',57.0), (1,1,32,'n_tup_upd',170.0), (1,1,33,'n_tup_hot_upd',114.0),
(1,1,34,'n_tup_del',0.0), (1,1,35,'xids',57.0), (1,1,36,'multixacts',0.0),
(1,1,37,'multixact_members',0.0), (1,1,38,'wal_bytes',851660.0), (1,1,39,'wal_records',467.0),
(1,1,40,'wal_fpi',105.0), (1,1,41,'wal_write',57.0), (1,1,42,'wal_sync',57.0),
(1,1,43,'wal_buffers_full',0.0), (1,1,44,'wal_segments_created',0.0), (1,1,45,'checkpoints_timed',0.0),
(1,1,46,'checkpoints_req',0.0), (1,1,47,'maxwritten_clean',0.0), (1,1,48,'buffers_backend_fsync',0.0),
(1,1,49,'device_read_bytes',0.0), (1,1,50,'device_write_bytes',1335296.0), (1,1,51,'device_flushes',57.0),
(1,1,52,'context_switches',1889.0), (1,1,53,'deadlocks',0.0), (1,1,54,'vacuums',0.0),
(1,1,55,'slru.transaction.blks_hit',172.0), (1,1,56,'slru.transaction.blks_read',0.0), (1,1,57,'slru.transaction.blks_zeroed',0.0),
(1,1,58,'slru.transaction.blks_written',0.0), (1,1,59,'slru.subtransaction.blks_hit',0.0), (1,1,60,'slru.subtransaction.blks_read',0.0),
(1,1,61,'slru.subtransaction.blks_zeroed',0.0), (1,1,62,'slru.subtransaction.blks_written',0.0), (1,1,63,'slru.multixact_offset.blks_hit',0.0),
(1,1,64,'slru.multixact_offset.blks_read',0.0), (1,1,65,'slru.multixact_offset.blks_zeroed',0.0), (1,1,66,'slru.multixact_offset.blks_written',0.0),
(1,1,67,'slru.multixact_member.blks_hit',0.0), (1,1,68,'slru.multixact_member.blks_read',0.0), (1,1,69,'slru.multixact_member.blks_zeroed',0.0),
(1,1,70,'slru.multixact_member.blks_written',0.0);
CREATE TABLE stretches ( run_id INTEGER NOT NULL REFERENCES runs ON DELETE CASCADE, ordinal INTEGER NOT NULL, start_seconds REAL NOT NULL, end_seconds REAL NOT NULL, PRIMARY KEY (run_id, ordinal) ) WITHOUT ROWID;
INSERT INTO "stretches" VALUES
(1,0,0.0,0.02), (1,1,0.02,0.04);
CREATE TABLE sweeps ( id INTEGER PRIMARY KEY AUTOINCREMENT, key TEXT NOT NULL UNIQUE, name TEXT NOT NULL, description TEXT NOT NULL, command TEXT NOT NULL, version TEXT NOT NULL, build TEXT NOT NULL, measured INTEGER NOT NULL, size INTEGER NOT NULL, shards INTEGER NOT NULL DEFAULT 0, recency INTEGER NOT NULL, created_at TEXT NOT NULL DEFAULT (datetime('now')) );
INSERT INTO "sweeps" VALUES
(1,'46426c4def1ec1091d25778f91424ab9-7159ac383d3ceaf2','bench','','pgsim bench -c 3 -r -T 1 --set run.start=cold --set run.duration=40ms --set run.progress=20ms --set ''sweep.build={master: {}, patched: {fsync: off}}''','0.1.0','7159ac383d3ceaf2',0,2,2,1,'2026-12-31 07:00:14');
CREATE INDEX sweeps_by_recency ON sweeps (recency);
CREATE INDEX runs_by_reuse_key ON runs (reuse_key);
CREATE VIEW points AS SELECT r.id AS run_id, r.sweep_id, r.point, a.name AS axis, v.value, v.quantity FROM runs r JOIN axes a ON a.sweep_id = r.sweep_id JOIN axis_values v ON v.sweep_id = a.sweep_id AND v.axis = a.ordinal AND v.ordinal = (r.point - 1) / a.stride % a.size;
CREATE VIEW timeline AS SELECT s.run_id, s.start_seconds, s.end_seconds, m.name, m.value FROM stretches s JOIN stretch_metrics m ON m.run_id = s.run_id AND m.stretch = s.ordinal;
CREATE VIEW waits AS SELECT run_id, substr(name, 6) AS event, value AS share FROM metrics WHERE name GLOB 'wait.*';
CREATE VIEW locks AS SELECT run_id, substr(name, 8, instr(substr(name, 8), '.') - 1) AS lock, total(value * (name GLOB '*.shared')) AS shared, total(value * (name GLOB '*.exclusive')) AS exclusive, total(value * (name GLOB '*.blocked')) AS blocked, total(value * (name GLOB '*.wait_seconds')) AS wait_seconds FROM metrics WHERE name GLOB 'lwlock.*' GROUP BY run_id, lock;
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES
('sweeps',1), ('runs',1);
COMMIT;
