"""Working a machine on a port."""
