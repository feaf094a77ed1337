# What is known of the machine before the fit.
name: power8
description: an IBM POWER8 with four chips of six cores
sockets: 4
cores: 24
threads: 192
memory: 492GB
costs:
  smt_slowdown: {value: 1.43, source: "specification: eight threads give a core about twice the throughput of one"}
  core_cache_size: {value: 512kB, source: "specification"}
  cache_size: {value: 48MB, source: "specification: 8 MB for each core"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "specification: CFS on eight or more CPUs"}
  # The mail names no storage. These only start the fit.
  device_write_rate: {value: 400MB/s, source: "estimate: a disk array of 2014"}
  writeback_requests: {value: 512, source: "estimate: a controller's cache of 256 MB"}
  row_copy: {value: 4us, source: "estimate: eight clients load 1.7 million rows a second in the fitted run"}
