/* Files are staged here as on NFS, which has no files without names. */
#include "support.h"

#include "base/staged_file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int open(const char *path, int flags, ...)
{
    errno = EOPNOTSUPP;
    return (flags & O_TMPFILE) == O_TMPFILE ? -1 : openat(AT_FDCWD, path, flags, 0666);
}

static int count_files(void)
{
    int count = -2;
    DIR *folder = opendir(".");
    while (readdir(folder))
        count++;
    closedir(folder);
    return count;
}

static void expect_text(const char *expected)
{
    char text[16] = "";
    FILE *in = fopen("result", "r");
    assert_non_null(fgets(text, sizeof(text), in));
    assert_string_equal(text, expected);
    fclose(in);
}

static void stage(struct staged_file *file, const char *text)
{
    assert_true(staged_file_open(file, "result"));
    assert_true(file->has_part_path);
    fputs(text, file->out);
    assert_true(staged_file_finish(file));
}

TEST(a_file_is_replaced_whole_or_not_at_all_and_leaves_no_scrap)
{
    char folder[] = "staged-XXXXXX";
    assert_true(mkdtemp(folder) && chdir(folder) == 0);
    static const char *const texts[] = {"first", "second"};
    struct staged_file file;
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        stage(&file, texts[i]);
        assert_true(staged_file_publish(&file));
        staged_file_close(&file);
        stage(&file, "abandoned");
        expect_text(texts[i]);
        staged_file_close(&file);
        assert_int_equal(count_files(), 1);
    }
    assert_true(unlink("result") == 0 && chdir("..") == 0 && rmdir(folder) == 0);
}

RUN_TESTS(cmocka_unit_test(a_file_is_replaced_whole_or_not_at_all_and_leaves_no_scrap))
