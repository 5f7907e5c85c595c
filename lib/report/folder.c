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

typedef bool writer(const struct result *result, FILE *out);

static bool write_file(const char *path, writer *write, const struct result *result)
{
    FILE *file = fopen(path, "w");
    if (!file)
        return false;
    bool is_written = write(result, file) && !ferror(file);
    return fclose(file) == 0 && is_written;
}

static bool replace(const char *folder, const char *name, writer *write,
                    const struct result *result, struct error *error)
{
    char path[PATH_MAX], draft[PATH_MAX];
    snprintf(path, sizeof(path), "%s/%s", folder, name);
    snprintf(draft, sizeof(draft), "%s/.%s.%ld", folder, name, (long)getpid());
    if (write_file(draft, write, result) && rename(draft, path) == 0)
        return true;
    fail(path, error);
    unlink(draft);
    return false;
}

static bool write_policy(const struct result *result, FILE *out)
{
    return fputs(result->discovered_text, out) >= 0;
}

bool report_folder_write(const char *folder, const struct result *result, struct error *error)
{
    return replace(folder, "result.json", report_json, result, error) &&
           (!result->discovered || replace(folder, "discovered.yaml", write_policy, result, error));
}
