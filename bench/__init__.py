"""The benchmark: framepick beside its peers. Run it with `make bench`."""
