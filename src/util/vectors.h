/* For a function that is compiled once more, for processors with wider vector registers. */
#pragma once

#ifdef __x86_64__
#define FOR_WIDE_REGISTERS __attribute__((target("avx2")))
#define HAS_WIDE_REGISTERS __builtin_cpu_supports("avx2")
#else
#define FOR_WIDE_REGISTERS
#define HAS_WIDE_REGISTERS false
#endif
