# What is known of the machine before the fit.
name: xeon-e5-2637
description: a Xeon E5-2637 v4 at 3.5 GHz
sockets: 1
cores: 4
threads: 8
memory: 256GB
costs:
  core_cache_size: {value: 256kB, source: "specification"}
  cache_size: {value: 15MB, source: "specification"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "specification: CFS on eight or more CPUs"}
