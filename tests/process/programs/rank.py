import ctypes

count = ctypes.c_int()
rank = ctypes.CDLL("./librank.so").count_ranks(ctypes.byref(count))
print(rank, "of", count.value)
