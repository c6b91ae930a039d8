LIBRARY_SOURCES += $(wildcard shmem/operations/*.c)

# An entry point keeps its frame, so that a backtrace shows the name that the user typed. It begins
# a cache line, since a get that spans one more takes a quarter longer.
$(call objects,$(wildcard shmem/*.c)): FILE_FLAGS := -fno-optimize-sibling-calls -falign-functions=64
