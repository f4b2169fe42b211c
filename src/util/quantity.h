/* Numbers, sizes and durations as people type them. Each returns false for anything else. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* "1000", "1,000". */
bool parse_count(const char *text, uint64_t *count);

/* "3", "1.5x", "4 times". */
bool parse_factor(const char *text, double *factor);

/* "5", "0.5 %". The result is a fraction. */
bool parse_percentage(const char *text, double *share);

/* "250", "250 Hz", "1kHz". */
bool parse_rate(const char *text, uint64_t *hertz);

/* "4096", "500m", "2 GB", "1.5GiB". Every prefix is a power of 1024. */
bool parse_size(const char *text, uint64_t *bytes);

/* "200ms", "1.5s", "5.3e-3", "10m", "2 h", "1h30m", "1:30:00", "1-12:00:00". A bare number is
 * seconds. */
bool parse_duration(const char *text, uint64_t *ns);
