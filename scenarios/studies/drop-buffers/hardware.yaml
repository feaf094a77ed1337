name: xeon-e5-2637
base: xeon-e5-2637
