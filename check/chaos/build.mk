LIBRARY_SOURCES += $(wildcard check/chaos/*.c)
