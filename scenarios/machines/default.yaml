description: a current one-socket x86-64 server with an NVMe drive, running a current Linux
base: ice-lake
sockets: 1
cores: 8
threads: 16
memory: 64GB
storage: datacentre-nvme
costs:
  cache_size: {value: 32MB, source: "estimate: typical of an eight-core socket"}
  device_flush: {value: 200us, source: "estimate: between drives with and without a protected cache"}
  wakeup_granularity: {value: 200us, source: "estimate: with sleeper_credit, as many switches as under EEVDF"}
  sleeper_credit: {value: 200us, source: "the same"}
