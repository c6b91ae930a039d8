$(call objects,core/copy_x86.c): FILE_FLAGS += $(if $(SANITIZE),-DSANITIZED)
