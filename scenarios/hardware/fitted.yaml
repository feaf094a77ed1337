factors: {transfers: 1.7, all_cores: 1.07, lock_lines: 0.6, memory_refill: 0.7, cache_refill: 0.8, statements: 1.15, planning: 2.1, modifying: 0.7, rows: 1.2, waking_virtual: 0.6, nvme_bandwidth: 0.6, nvme_reads: 1.2, switching: 1.05, tcp: 3.2, occupancy: 0.65, rereads: 0.7, packets: 1.2, sleeping: 2, cloud_writes: 0.85, deep_idle: 0.5, westmere_speed: 1.2, power8_speed: 1.14, genoa_speed: 1.06, network: 0.5}
spreads: {statements: 1.2, planning: 1.2}
errors: {cpu: 1.3, lock: 1.8, storage: 1.5, small_gain: 0.05, share_of_gain: 0.7}
