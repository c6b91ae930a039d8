/* Quantities with units, as people type them in flags and machine files. Each is a value_parser. */
#pragma once

#include "core/options/option_values.h"

value_parser parse_duration;   /* double, in nanoseconds: 2us, 2.6 µs, 1.5e-6 s */
value_parser parse_bandwidth;  /* double, in bytes a nanosecond: 10GB/s, 100 Gbit/s, 25Gbps */
value_parser parse_byte_count; /* size_t: 8192, 8K, 8 KiB, 64 bytes */
value_parser parse_factor;     /* double, above 0: 2, 0.5x */
