LIBRARY_SOURCES += $(wildcard predict/*.c)

$(call objects,predict/machine_choice.c): $(wildcard predict/machines/*)
