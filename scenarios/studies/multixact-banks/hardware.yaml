# What is known of the machine before the fit.
name: c5d-24xlarge
description: an EC2 c5d.24xlarge with its NVMe drives in RAID 5
sockets: 2
cores: 48
threads: 96
memory: 184GB
costs:
  cache_size: {value: 35.75MB, source: "specification: Xeon Platinum 8275CL"}
  wakeup_granularity: {value: 4ms, source: "specification: CFS on eight or more CPUs"}
  sleeper_credit: {value: 12ms, source: "specification: CFS on eight or more CPUs"}
