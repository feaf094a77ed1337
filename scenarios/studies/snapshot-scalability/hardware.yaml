name: xeon-5215
base: xeon-5215
