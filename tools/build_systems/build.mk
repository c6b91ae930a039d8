# What lets build systems that use no wrapper find shmemu, and link a position-independent program.

OWN_FOLDER := $(BUILD)/lib/shmemu
PACKAGE_ALIASES := $(patsubst %,$(OWN_FOLDER)/pkgconfig/%.pc,mpi mpi-c mpi-cxx mpi-fort mpich \
                                                           ompi ompi-c ompi-cxx ompi-fort)
PRODUCTS += $(OWN_FOLDER)/pie.specs $(OWN_FOLDER)/bin/pkg-config $(OWN_FOLDER)/pkgconfig/shmemu.pc $(PACKAGE_ALIASES)

$(OWN_FOLDER)/pie.specs: tools/build_systems/pie.specs
	@install -D -m 644 $< $@

$(OWN_FOLDER)/bin/pkg-config: tools/build_systems/pkg-config
	@install -D -m 755 $< $@

$(OWN_FOLDER)/pkgconfig/shmemu.pc: tools/install/shmemu.pc.in shmemu.h
	@mkdir -p $(@D)
	@sed -e '1i prefix=$${pcfiledir}/../../..' -e 's/@VERSION@/$(VERSION)/' $< >$@

$(PACKAGE_ALIASES): | $(OWN_FOLDER)/pkgconfig/shmemu.pc
	@ln -sf shmemu.pc $@
