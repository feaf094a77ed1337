description: a workstation with two Xeon Gold 5215 and a Samsung 970 PRO
base: cascade-lake
sockets: 2
cores: 20
threads: 40
memory: 192GB
clock: 3.4GHz
storage: consumer-nvme
costs:
  idle_slowdown: {value: 3.4, source: "specification: 1 GHz when idle, 3.4 at most"}
