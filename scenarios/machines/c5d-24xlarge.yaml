description: an EC2 c5d.24xlarge with its NVMe drives in RAID 5
base: cascade-lake
sockets: 2
cores: 48
threads: 96
memory: 184GB
clock: 3.9GHz
storage: datacentre-nvme
virtual: on
