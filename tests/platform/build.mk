# `make test-aarch64` cross-builds everything and runs the tests under qemu-user. It needs no root
# once the packages are there, and registers nothing with the kernel. Not part of CI.
# With QEMU_PAGESIZE=65536 the programs see pages of that size. Three cases of
# process/libc/glibc then meet faults of qemu 7: joining the main thread hangs, and system
# calls reject the loader's strings. And no deadlock is proved, since /proc/self/pagemap still counts
# the host's pages, so the cases that expect one time out.

ARM := $(abspath $(BUILD))/aarch64
ARM_CC ?= aarch64-linux-gnu-gcc

$(ARM)/libraries/include/cmocka.h:
	@tools/install-packages aarch64
	@tests/platform/fetch-arm64 $(ARM)/libraries

# The tests run this machine's own wrappers and launcher, which look for lib and include beside
# their folder. The compilers that they find there are tests/platform/cross-compile.
.PHONY: test-aarch64
test-aarch64: $(ARM)/libraries/include/cmocka.h all
	@mkdir -p $(ARM)/host/empty
	@$(CC) -shared -xc /dev/null -o $(ARM)/host/empty/libshmemu.so
	@cp -R $(BUILD)/bin $(ARM)/host
	@ln -sfn ../lib ../include $(ARM)/host
	@for name in cc gcc c++ g++; do ln -sf $(CURDIR)/tests/platform/cross-compile $(ARM)/host/bin/$$name; done
	+@$(SUBMAKE) test BUILD=$(BUILD)/aarch64 CC="$(ARM_CC)" FORTRAN= AR=aarch64-linux-gnu-ar \
	    CPPFLAGS="-Werror -isystem $(ARM)/libraries/include" \
	    LDFLAGS="-L$(ARM)/libraries/lib -Wl,-rpath-link,$(ARM)/libraries/lib" \
	    TEST_RUNNER=tests/platform/under-qemu
