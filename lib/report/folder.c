#include "report/folder.h"

#include "report/json.h"

#include <errno.h>
#include <limits.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool fail(const char *path, struct error *error)
{
    return error_set(error, "cannot write to %s: %s", path, strerror(errno));
}

bool report_folder_prepare(const char *folder, struct error *error)
{
    char path[PATH_MAX];
    if (folder[0] == '\0' || snprintf(path, sizeof(path), "%s/", folder) >= PATH_MAX - NAME_MAX)
        return error_set(error, "the output folder's name is empty or too long");
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0777) != 0 && errno != EEXIST)
            return fail(folder, error);
        *slash = '/';
    }
    return access(path, W_OK | X_OK) == 0 || fail(folder, error);
}

static bool write_json(const char *path, const struct result *result)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    bool is_written = report_json(result, file) && !ferror(file);
    return fclose(file) == 0 && is_written;
}

bool report_folder_write(const char *folder, const struct result *result, struct error *error)
{
    char path[PATH_MAX], draft[PATH_MAX];
    snprintf(path, sizeof(path), "%s/result.json", folder);
    snprintf(draft, sizeof(draft), "%s/.result.json.%ld", folder, (long)getpid());
    if (write_json(draft, result) && rename(draft, path) == 0)
        return true;
    fail(path, error);
    unlink(draft);
    return false;
}
