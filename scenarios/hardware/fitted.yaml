# Written by `pgsim fit --joint`.
factors:
  statements: 1.23
  planning: 2.17
  wide_planning: 1.06
  modifying: 0.955
  rows: 0.916
  connecting: 1.05
  pgxact: 0.943
  switching: 1.23
  sleeping: 1.8
  waking: 1.18
  deep_idle: 0.596
  waking_virtual: 0.665
  tcp: 3.97
  network: 0.57
  packets: 1.21
  coalescing: 1.23
  files: 1.16
  cache_refill: 1.02
  memory_refill: 1.02
  all_cores: 1.08
  transfers: 1.92
  occupancy: 0.561
  scan_overlap: 0.697
  rereads: 0.624
  lock_lines: 0.429
  westmere_speed: 1.07
  genoa_speed: 1.02
  power8_speed: 1.03
  nvme_reads: 1.06
  nvme_bandwidth: 0.444
  nvme_flush: 0.825
  consumer_flush: 1.02
  cloud_writes: 0.8

# One standard deviation of each, for any one machine.
spreads:
  statements: 1.33
  planning: 1.32
  wide_planning: 1.31
  modifying: 1.36
  rows: 1.33
  connecting: 1.32
  pgxact: 1.36
  switching: 1.35
  sleeping: 1.52
  waking: 1.35
  deep_idle: 1.67
  waking_virtual: 1.5
  tcp: 1.35
  network: 2
  packets: 1.32
  coalescing: 1.4
  files: 1.45
  cache_refill: 1.57
  memory_refill: 1.4
  all_cores: 1.1
  transfers: 1.31
  occupancy: 1.32
  scan_overlap: 1.42
  rereads: 1.31
  lock_lines: 1.48
  westmere_speed: 1.1
  genoa_speed: 1.04
  power8_speed: 1.07
  nvme_reads: 1.17
  nvme_bandwidth: 1.32
  nvme_flush: 2.12
  consumer_flush: 1.32
  cloud_writes: 1.36

# What four in five of the cross-validated errors are within.
errors:
  cpu: 1.4
  lock: 2.05
  storage: 2.39
  small_gain: 0.0624
  share_of_gain: 0.896
