#include "host/sysfs.h"

#include "base/text.h"

#include <dirent.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Declares `full`, from the host and the caller's own format and arguments. */
#define FULL_PATH(host, path)                                                                      \
    char full[PATH_MAX];                                                                           \
    va_list arguments;                                                                             \
    va_start(arguments, path);                                                                     \
    text_copy(full, sizeof(full), (host)->root);                                                   \
    text_append_va(full, sizeof(full), path, arguments);                                           \
    va_end(arguments)

static bool read_text(const char *path, char *text, size_t size)
{
    text[0] = '\0';
    FILE *file = fopen(path, "r");
    if (!file)
        return false;
    size_t length = fread(text, 1, size - 1, file);
    bool is_read = !ferror(file);
    fclose(file);
    text[length - (length > 0 && text[length - 1] == '\n')] = '\0';
    return is_read;
}

bool sysfs_text(const struct host *host, char *text, size_t size, const char *path, ...)
{
    FULL_PATH(host, path);
    return read_text(full, text, size);
}

int64_t sysfs_number(const struct host *host, const char *path, ...)
{
    FULL_PATH(host, path);
    char text[32], *end;
    read_text(full, text, sizeof(text));
    int64_t number = strtoll(text, &end, strncmp(text, "0x", 2) == 0 ? 16 : 10);
    return end == text ? UNMEASURED : number;
}

bool sysfs_link_name(const struct host *host, char *name, size_t size, const char *path, ...)
{
    FULL_PATH(host, path);
    char target[PATH_MAX] = "";
    bool is_link = readlink(full, target, sizeof(target) - 1) > 0;
    text_copy(name, size, basename(target));
    return is_link;
}

static int is_visible(const struct dirent *entry)
{
    return entry->d_name[0] != '.';
}

/* PCI addresses are hexadecimal, and of one width. */
static int by_name(const struct dirent **a, const struct dirent **b)
{
    return strchr((*a)->d_name, ':') && strchr((*b)->d_name, ':') ? alphasort(a, b)
                                                                  : versionsort(a, b);
}

size_t sysfs_list(const struct host *host, char (*names)[SYSFS_NAME_BYTES], size_t most,
                  const char *path, ...)
{
    FULL_PATH(host, path);
    struct dirent **entries;
    int found = scandir(full, &entries, is_visible, by_name);
    size_t count = 0;
    for (int i = 0; i < found; i++) {
        if (count < most)
            text_copy(names[count++], SYSFS_NAME_BYTES, entries[i]->d_name);
        free(entries[i]);
    }
    if (found >= 0)
        free((void *)entries);
    return count;
}
