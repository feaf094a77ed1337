description: an unnamed server with 96 cores and its data directory in tmpfs
base: cascade-lake
sockets: 2
cores: 96
threads: 96
memory: 256GB
storage: tmpfs
