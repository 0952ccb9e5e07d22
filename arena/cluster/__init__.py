"""Ray: starting or joining it safely, and keeping a worker on each of its CPUs."""
