# Installing, the source tarball and the Debian package. All take what PRODUCTS names.

PREFIX ?= /usr/local
TARBALL := shmemu-$(VERSION).tar.gz
DEB = $(BUILD)/shmemu_$(VERSION)_$(shell dpkg --print-architecture).deb

# Through the environment, so that no character in a path needs quoting.
install uninstall: export PREFIX := $(PREFIX)
install uninstall: export DESTDIR := $(DESTDIR)
INSTALLED_PRODUCTS = $(patsubst $(BUILD)/%,%,$(filter-out $(BUILD_ONLY_PRODUCTS),$(PRODUCTS)))

.PHONY: install uninstall dist distcheck deb debcheck
install: all
install uninstall:
	@tools/install/install $@ $(BUILD) $(VERSION) $(sort $(INSTALLED_PRODUCTS))

dist:
	@tools/install/dist $(TARBALL) $(BUILD)

distcheck: dist
	@env -u MAKEFLAGS -u MAKELEVEL -u BUILD tools/install/distcheck $(TARBALL)

deb: all
	@env -u MAKEFLAGS -u MAKELEVEL tools/install/deb $(DEB) $(BUILD) $(VERSION) $(sort $(INSTALLED_PRODUCTS))

debcheck: deb
	@env -u MAKEFLAGS -u MAKELEVEL tools/install/debcheck $(DEB)
