LIBRARY_SOURCES += $(wildcard schedule/*.c schedule/*/*.c)
