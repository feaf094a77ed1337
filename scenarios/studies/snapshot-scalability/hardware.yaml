# What is known of the machine before the fit.
name: xeon-5215
description: two Xeon Gold 5215 with a Samsung 970 PRO
sockets: 2
cores: 20
threads: 40
memory: 192GB
costs:
  cache_size: {value: 13.75MB, source: "specification"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "specification: CFS on eight or more CPUs"}
  all_cores_slowdown: {value: 1.13, source: "specification: 3.4 GHz on one core, 3.0 on all"}
  device_read_rate: {value: 3300MB/s, source: "specification: 3,500 million bytes a second"}
  device_write_rate: {value: 2200MB/s, source: "specification: 2,300 million bytes a second"}
  idle_slowdown: {value: 3.4, source: "specification: 1 GHz when idle, 3.4 at most"}
