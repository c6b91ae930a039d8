# What the launcher puts in front of a program that was built without the wrappers. Like the
# start-up archive, it is never built with our sanitizer.

TAKEOVER_OBJECTS := $(call objects,$(wildcard process/takeover/*.c))
PRODUCTS += $(addprefix $(BUILD)/lib/shmemu/,libshmemu_takeover.so libshmemu_sentry.so python-host)

$(TAKEOVER_OBJECTS): SANITIZER :=
LINK_TAKEOVER = $(CC) $(CFLAGS) $(LDFLAGS)

$(BUILD)/lib/shmemu/libshmemu_takeover.so: $(call objects,process/takeover/takeover.c process/start/queries.c) \
                                           $(BUILD)/lib/$(SONAME)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK_TAKEOVER) -shared -Wl,-z,initfirst,-z,now $^ -o $@

$(BUILD)/lib/shmemu/python-host: $(call objects,process/takeover/python_host.c)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK_TAKEOVER) -pie $^ -o $@

$(BUILD)/lib/shmemu/libshmemu_sentry.so: $(call objects,process/takeover/sentry.c)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK_TAKEOVER) -shared -Wl,-z,initfirst $^ -o $@
