.PHONY: headers check-headers

headers:
	@CC="$(CC)" tools/headers/generate include

check-headers:
	@mkdir -p $(BUILD)/headers
	@CC="$(CC)" tools/headers/generate $(BUILD)/headers
	@for header in shmem_typed.h pshmem.h; do \
	    diff -u include/$$header $(BUILD)/headers/$$header || \
	        { echo "include/$$header is stale: run make headers"; exit 1; }; \
	done
