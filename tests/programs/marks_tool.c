/* Another tool for NVTX and Kokkos, which only says that it was called. */

#include <stdio.h>

int inject(const void *tables) __asm__("InitializeInjectionNvtx2");
void kokkosp_push_profile_region(const char *name);

int inject(const void *tables)
{
    return printf("other tool: %s\n", tables ? "NVTX" : "nothing");
}

void kokkosp_push_profile_region(const char *name)
{
    printf("other tool: %s\n", name);
}
