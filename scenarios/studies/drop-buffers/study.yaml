title: Dropping a relation's buffers during replay
credit: Kirk Jamison, "[Patch] Optimize dropping of relation buffers using dlist", pgsql-hackers, January 2021.
assumptions:
  - The relation's rows have been deleted and pruned beforehand, so the primary's VACUUM only
    truncates it. Only the dropping of buffers is timed, as the standby replays that record.
  - All the relation's pages are in the pool, in order, and nothing else is.
  - The patched build looks pages up at every size, with its threshold lifted.
  - The machine has one socket. The standby is otherwise idle.
tables:
  - {title: "Seconds to drop NBuffers/n pages, by shared_buffers", columns_by: 1}
  - title: Regression, (lookup - scan) / lookup, in percent
    cells: "*/lookup"
    against: {lookup: scan}
    show: regression
    columns_by: 1
  - title: shared_buffers in MB, times scan / lookup
    cells: "*/lookup"
    against: {lookup: scan}
    show: speedup
    weights: {100GB: 100000, 20GB: 20000, 1GB: 1000, 128MB: 128}
    columns_by: 1
findings:
  - says: At NBuffers/512, lookups are 16 to 25 times faster.
    cells: "*/n512/scan"
    against: {scan: lookup}
    from: 15.5
    to: 25.5
  - says: Lookups still pay at NBuffers/4, at every pool size.
    cells: "*/n4/scan"
    against: {scan: lookup}
    from: 1
  - says: They no longer pay at NBuffers/2, at any pool size.
    cells: "*/n2/scan"
    against: {scan: lookup}
    to: 1
joint_fit: {}
fit:
  - steps: 20
    parameters:
      - cost: memory_access
      - cost: memory_scan_line
