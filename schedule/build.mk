LIBRARY_SOURCES += $(wildcard schedule/*.c)
