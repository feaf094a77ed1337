<?xml version="1.0"?>
<!DOCTYPE platform SYSTEM "https://simgrid.org/simgrid.dtd">
<platform version="4.1">
  <zone id="zone" routing="None">
    <host id="host" speed="1Gf"/>
  </zone>
</platform>
