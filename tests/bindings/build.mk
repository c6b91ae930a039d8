# Not part of `make test`: the first takes minutes, and the second also downloads packages.
# `make test-mpich-packages TESTERS=xdlu` picks among ScaLAPACK's testers by a pattern.

.PHONY: test-mpich test-mpich-packages
test-mpich: all
	@tools/install-packages peers
	+@env -u MAKEFLAGS -u MAKELEVEL tests/bindings/mpich/run-samples $(BUILD)
	+@tests/bindings/mpich/run-portable $(BUILD)

test-mpich-packages: all
	@tools/install-packages test peers
	+@tests/bindings/mpich/run-packages $(BUILD) '$(or $(TESTERS),.)'
