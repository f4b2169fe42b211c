/* For host.c. Says which file each symbol leads into, of those that the file `names` lists. */

#include <dlfcn.h>
#include <stdio.h>

void show(void);

void show(void)
{
    FILE *names = fopen("names", "r");
    for (char name[128]; fscanf(names, "%127s", name) == 1;) {
        Dl_info place = {.dli_fname = "nowhere"};
        dladdr(dlsym(RTLD_DEFAULT, name), &place);
        printf("%s %s\n", name, place.dli_fname);
    }
    fclose(names);
}
