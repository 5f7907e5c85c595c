#include "capture/format.h"

#include <magic.h>
#include <stdlib.h>

#define TELLING_BYTES 4096

const char *reader_name(const char *path)
{
    return strcmp(path, "-") == 0 ? "standard input" : path;
}

bool reader_stop(struct reader *reader, const char *reason)
{
    reader->stop_reason = reason;
    return false;
}

bool reader_run_out(struct reader *reader)
{
    const struct input *input = &reader->input;
    if (input->failure)
        return reader_stop(reader, strerror(input->failure));
    if (input->damage)
        return reader_stop(reader, input->damage);
    return reader_stop(reader, input->at < input->end ? "it ends in the middle of a record" : NULL);
}

static void refuse(struct reader *reader, const char *name, struct error *error)
{
    struct input *input = &reader->input;
    input_peek(input, TELLING_BYTES);
    size_t bytes = input_at_hand(input);
    if (reader->stop_reason || (bytes == 0 && (input->damage || input->failure))) {
        if (!reader->stop_reason)
            reader_run_out(reader);
        error_set(error, "%s is not a capture that can be read: %s", name, reader->stop_reason);
        return;
    }
    if (bytes == 0) {
        error_set(error, "%s is empty", name);
        return;
    }
    error_set(error, "%s is not a pcap or pcapng capture", name);
    magic_t magic = magic_open(MAGIC_NONE);
    const char *kind =
        magic && magic_load(magic, NULL) == 0 ? magic_buffer(magic, input->at, bytes) : NULL;
    if (kind)
        error_append(error, ": it is %.120s",
                     strcmp(kind, "data") ? kind : "data of no known kind");
    if (kind && strstr(kind, "capture"))
        error_append(error, "; `editcap -F pcapng` may convert it");
    else if (kind && (strstr(kind, "compressed") || strstr(kind, "archive")))
        error_append(error, "; unpack it first, since only gzip and zstd are read as they are");
    if (magic)
        magic_close(magic);
}

struct reader *reader_open(const char *path, struct error *error)
{
    struct reader *reader = calloc(1, sizeof(*reader));
    if (!reader) {
        error_no_memory(error);
        return NULL;
    }
    reader->missed_before = UNMEASURED;
    if (input_open(&reader->input, path, error)) {
        if (pcap_reader_begin(reader) || pcapng_reader_begin(reader))
            return reader;
        refuse(reader, reader_name(path), error);
    }
    reader_close(reader);
    return NULL;
}

void reader_close(struct reader *reader)
{
    if (reader)
        input_close(&reader->input);
    free(reader);
}

int64_t reader_missed(const struct reader *reader)
{
    int64_t missed = reader->missed_before;
    for (size_t i = 0; i < reader->interface_count; i++)
        missed = count_sum(missed, reader->interfaces[i].missed);
    return missed;
}
