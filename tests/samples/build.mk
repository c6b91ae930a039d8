# Not part of `make test`: it needs Open MPI and MPICH (tools/install-packages peers).

.PHONY: test-peers
test-peers: all
	@env -u MAKEFLAGS -u MAKELEVEL tests/samples/compare-with-peers "$(abspath $(BUILD)/bin)"
