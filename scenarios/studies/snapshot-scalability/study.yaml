title: Snapshots from dense arrays, under workloads that write
credit: 'Andres Freund, "Improving connection scalability: GetSnapshotData()", pgsql-hackers, 6 April 2020.'
assumptions:
  - '"master" is release 13, and "pgxact" is 13 with dense arrays but no reuse of snapshots.'
  - pgbench has a thread for each client.
  - With one client, the whole server and pgbench share one core.
  - max_wal_size is never reached, so checkpoints come every five minutes. Other WAL settings are the defaults.
  - The runs with two-phase commit, its two mixes included, use the simple protocol and fsync.
  - tpcb-selects reads two accounts after each of tpcb-like's five statements on tables.
  - Windows of 0.5 to 20 s in all stand for each run of 10 to 700 s. On pgbench's tables it is taken
    half way through the run (run.age).
tables:
  - {title: "SELECT txid_current(), tps", cells: "txid/*", columns_by: -1}
  - {title: "One INSERT, tps", cells: "insert/*", columns_by: -1}
  - {title: "tpcb-like, tps", cells: "tpcb/*", columns_by: -1}
  - {title: "tpcb-like with more reads, tps", cells: "tpcb-selects/*", columns_by: -1}
  - {title: "Nine select-only to one tpcb-like, tps", cells: "select9-tpcb1/*", columns_by: -1}
  - {title: "Two-phase commit, tps", cells: ["2pc/*", "*-2pc1/*"], columns_by: -1}
  - {title: "A new connection for each SELECT 1, tps", cells: "connect/*", columns_by: -1}
  - {title: "The patch's gain, in percent", cells: "*/pgxact", against: {pgxact: master}, show: gain}
findings:
  - says: The patch never loses more than 2%.
    cells: "*/pgxact"
    against: {pgxact: master}
    for: smallest
    from: 0.98
  - says: It gains up to 18% (taken as 12% to 25%).
    cells: "*/pgxact"
    against: {pgxact: master}
    for: largest
    from: 1.12
    to: 1.25
  - says: It gains nothing at one client (taken as within 3%).
    cells: "*/c1/pgxact"
    against: {pgxact: master}
    from: 0.97
    to: 1.03
  - says: With fsync off, throughput at 1024 clients is far below that at 198 (taken as under half).
    cells: ["insert/*/c1024/*", "tpcb/*/fsync-off/*/c1024/*"]
    against: {c1024: c198}
    to: 0.5
  - says: Connections level off near 2,100 a second.
    cells: ["connect/*/c16/*", "connect/*/c40/*", "connect/*/c198/*", "connect/*/c1024/*"]
    from: 2000
    to: 2200
joint_fit: {run.duration: 400ms, run.repeats: 1}
# The built-in machine has none of these. They are for whoever wants a closer profile of this one.
fit:
  - cells: ["*/c1/*"]
    set: {run.duration: 500ms}
    parameters:
      - {factor: code, costs: [message, transaction, extended_protocol, executor_start, scan_start, client_command]}
      - cost: idle_slowdown
      - cost: device_flush
