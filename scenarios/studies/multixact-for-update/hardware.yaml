name: generic-96
base: generic-96
