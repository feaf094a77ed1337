# The classes of storage. docs/machines.md credits the sources.

sata-ssd:
  description: "a SATA drive with power-loss protection"
  costs:
    {device_read_latency: 135us, device_write_latency: 40us, device_flush: 70us, device_flush_rate: 0,
     device_read_rate: 520MB/s, device_write_rate: 480MB/s, device_iops: 0,
     device_queue_depth: 32, writeback_requests: 64}

consumer-nvme:
  description: "an NVMe drive without power-loss protection"
  costs:
    {device_read_latency: 77us, device_write_latency: 20us, device_flush: 1400us, device_flush_rate: 600MB/s,
     device_read_rate: 3300MB/s, device_write_rate: 2000MB/s, device_iops: 0,
     device_queue_depth: 24, writeback_requests: 64}

datacentre-nvme:
  description: "an NVMe drive with power-loss protection"
  costs:
    {device_read_latency: 90us, device_write_latency: 15us, device_flush: 15us, device_flush_rate: 0,
     device_read_rate: 6500MB/s, device_write_rate: 2500MB/s, device_iops: 0,
     device_queue_depth: 48, writeback_requests: 128}

cloud-block:
  description: "a cloud's network volume with a large quota; its machine is taken to be virtual"
  virtual: on
  costs:
    {device_read_latency: 550us, device_write_latency: 500us, device_flush: 50us, device_flush_rate: 0,
     device_read_rate: 1000MB/s, device_write_rate: 1000MB/s, device_iops: 64000,
     device_queue_depth: 256, writeback_requests: 256}

disk-array:
  description: "some twelve disks behind a battery-backed cache"
  costs:
    {device_read_latency: 6ms, device_write_latency: 60us, device_flush: 40us, device_flush_rate: 0,
     device_read_rate: 800MB/s, device_write_rate: 600MB/s, device_iops: 0,
     device_queue_depth: 12, writeback_requests: 512}

tmpfs:
  description: "memory: there is no device, and fsync is free"
  tmpfs: on
  costs:
    {device_read_latency: 2us, device_write_latency: 2us, device_flush: 0, device_flush_rate: 0,
     device_read_rate: 8GB/s, device_write_rate: 8GB/s, device_iops: 0,
     device_queue_depth: 1, writeback_requests: 1}
