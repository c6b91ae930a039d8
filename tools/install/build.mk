# Installing, and the source tarball.

PREFIX ?= /usr/local
TARBALL := shmemu-$(VERSION).tar.gz

# Through the environment, so that no character in a path needs quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
INSTALLED_PRODUCTS = $(patsubst $(BUILD)/%,%,$(filter-out $(BUILD_ONLY_PRODUCTS),$(PRODUCTS)))

.PHONY: install uninstall dist distcheck
install: all
install uninstall:
	@tools/install/install $@ $(BUILD) $(VERSION) $(sort $(INSTALLED_PRODUCTS))

dist:
	@tools/install/dist $(TARBALL) $(BUILD)

distcheck: dist
	@env -u MAKEFLAGS -u MAKELEVEL -u BUILD tools/install/distcheck $(TARBALL)
