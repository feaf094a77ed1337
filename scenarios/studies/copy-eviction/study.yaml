title: COPY into a small and a large pool
credit: Amit Kapila, "Scaling shared buffer eviction", pgsql-hackers, October 2014.
assumptions:
  - Each client has a logged table of its own, without an index. If the real ones had more, the fitted
    cost of a row includes it.
  - checkpoint_segments is 256 and checkpoint_timeout 15min. The server has just been started.
  - WAL and tables share one device, under Linux's default write-back settings.
  - The machine has four chips of six cores.
  - All 100 s are simulated.
tables:
  - {title: Whole runs, cells: ["*GB/tps", "*/latency_*"], columns_by: 2}
  - title: The progress lines in brief (a stalled line has under 60% of the upper quartile's tps)
    cells: ["*_tps", "*/first_stall_s", "*/stalls"]
    columns_by: 2
findings:
  - says: There is no dip from 1GB to 8GB.
    cells: "*/8GB/tps"
    against: {8GB: 1GB}
    from: 0.98
  - says: 8GB is 3% to 5% faster.
    cells: "*/8GB/tps"
    against: {8GB: 1GB}
    from: 1.025
    to: 1.055
  - says: bgreclaimer makes no difference (taken as within 3%).
    cells: "*/8GB/tps"
    against: {8GB: 8GB-bgreclaimer}
    from: 0.97
    to: 1.03
  - says: Between stalls, both file sizes load about as many rows a second (a hundredfold in tps).
    cells: "rows5000/*/unstalled_tps"
    against: {rows5000: rows500000}
    from: 85
    to: 115
  - says: The first stall comes 30 to 45 s in.
    cells: "*/first_stall_s"
    from: 30
    to: 45
  - says: Stalls recur.
    cells: "*/stalls"
    from: 2
  - says: At worst they cut the small COPY's rate a hundredfold (taken as over fiftyfold).
    cells: "rows5000/*/slowest_tps"
    against: {slowest_tps: unstalled_tps}
    for: smallest
    to: 0.02
fit:
  - cells: ["*/tps", "*/latency_*", "*/unstalled_tps"]
    parameters:
      - cost: row_copy
      - cost: device_write_rate
      - cost: writeback_requests
