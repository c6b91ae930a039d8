# The writers of --trace, --report and --findings, which are loaded on first need (core/system/plugin.h).

PRODUCTS += $(BUILD)/lib/shmemu/writers.so

# The scripts share one scope, and main.js starts the page.
PAGE_SCRIPTS := $(filter-out %/main.js,$(sort $(wildcard trace/page/*.js))) trace/page/main.js
PAGE := $(BUILD)/obj/trace/page

$(PAGE).html: trace/page/page.html trace/page/style.css $(PAGE_SCRIPTS)
	@mkdir -p $(@D)
	@cat $(PAGE_SCRIPTS) | sed -e '/@STYLE@/{r trace/page/style.css' -e 'd}' \
	                           -e '/@SCRIPT@/{r /dev/stdin' -e 'd}' $< >$@

$(PAGE).o: $(PAGE).html | $(AFTER_DEPS)
	@echo "  CC  trace/page"
	@{ echo 'const unsigned char report_page[] = {'; od -An -v -tu1 $< | sed 's/[0-9]\+/&,/g'; \
	   echo '0};'; } | $(COMPILE) -x c -c - -o $@

$(BUILD)/lib/shmemu/writers.so: $(call objects,$(wildcard trace/writers/*.c)) $(PAGE).o \
                                $(call objects,core/memory.c core/findings/finding_record.c)
	@mkdir -p $(@D)
	@echo "  LD  $@"
	@$(LINK) -shared $^ -ljansson -o $@

$(BUILD)/tests/trace/%_test: TEST_LIBRARIES += -ljansson

.PHONY: bench-trace
bench-trace: all
	@PATH="$(abspath $(BUILD)/bin):$$PATH" bench/trace
