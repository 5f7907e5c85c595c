#include "capture/input.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>
#include <zstd.h>

/* Small enough that what was read is still in the cache when it is parsed. */
#define READ_BYTES (64 * KIB)

#define MAGIC_BYTES 4
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)

typedef size_t producer(struct input *input, uint8_t *out, size_t room);

struct input_source {
    int descriptor;
    producer *produce; /* returns 0 at the end */
    z_stream gzip;
    ZSTD_DStream *zstd;
    ZSTD_inBuffer packed;
    bool is_inside_stream;
    uint8_t packed_bytes[READ_BYTES], window[INPUT_MOST_BYTES + READ_BYTES];
};

static size_t read_plain(struct input *input, uint8_t *out, size_t room)
{
    ssize_t count = input->failure ? 0 : read(input->source->descriptor, out, room);
    if (count < 0)
        input->failure = errno;
    input->bytes_read += max_i64(count, 0);
    return (size_t)max_i64(count, 0);
}

/* Each returns how much it wrote. A file may hold several streams, one after another. */
static size_t step_gzip(struct input *input, uint8_t *out, size_t room)
{
    struct input_source *source = input->source;
    z_stream *stream = &source->gzip;
    stream->next_in = source->packed_bytes + source->packed.pos;
    stream->avail_in = (uInt)(source->packed.size - source->packed.pos);
    stream->next_out = out;
    stream->avail_out = (uInt)room;
    int status = inflate(stream, Z_NO_FLUSH);
    source->packed.pos = source->packed.size - stream->avail_in;
    source->is_inside_stream = status != Z_STREAM_END;
    if (status == Z_STREAM_END)
        inflateReset(stream);
    else if (status != Z_OK && status != Z_BUF_ERROR)
        input->damage = "its gzip data is damaged";
    return room - stream->avail_out;
}

static size_t step_zstd(struct input *input, uint8_t *out, size_t room)
{
    struct input_source *source = input->source;
    ZSTD_outBuffer buffer = {.size = room};
    buffer.dst = out;
    size_t status = ZSTD_decompressStream(source->zstd, &buffer, &source->packed);
    source->is_inside_stream = status != 0;
    if (ZSTD_isError(status))
        input->damage = "its zstd data is damaged, or needs a window above 128 MiB";
    return buffer.pos;
}

static size_t read_packed(struct input *input, uint8_t *out, size_t room)
{
    struct input_source *source = input->source;
    size_t count = 0;
    while (count == 0 && !input->damage) {
        if (source->packed.pos == source->packed.size)
            source->packed = (ZSTD_inBuffer){
                source->packed_bytes, read_plain(input, source->packed_bytes, READ_BYTES), 0};
        if (source->packed.size == 0 && !source->is_inside_stream)
            break;
        count = (source->zstd ? step_zstd : step_gzip)(input, out, room);
        if (count == 0 && source->packed.size == 0 && source->is_inside_stream)
            input->damage = "its compressed data ends early";
    }
    return count;
}

bool input_fill(struct input *input, size_t bytes)
{
    struct input_source *source = input->source;
    size_t held = input_at_hand(input), count = 1;
    input->at = memmove(source->window, input->at, held);
    while (held < bytes && count > 0)
        held += count = source->produce(input, source->window + held, READ_BYTES);
    input->end = input->at + held;
    return held >= bytes;
}

bool input_skip(struct input *input, size_t bytes)
{
    while (bytes > 0 && input_peek(input, 1)) {
        size_t step = (size_t)min_i64((int64_t)bytes, input->end - input->at);
        input->at += step;
        bytes -= step;
    }
    return bytes == 0;
}

/* pzstd starts its files with a frame that is to be skipped. */
static bool is_zstd(const uint8_t *magic)
{
    return memcmp(magic, "\x28\xb5\x2f\xfd", 4) == 0 ||
           (magic[0] >> 4 == 5 && memcmp(magic + 1, "\x2a\x4d\x18", 3) == 0);
}

/* What has been read so far becomes the first of the compressed bytes. */
static bool start_unpacking(struct input *input, bool uses_zstd)
{
    struct input_source *source = input->source;
    size_t held = input_at_hand(input);
    source->packed = (ZSTD_inBuffer){memcpy(source->packed_bytes, input->at, held), held, 0};
    source->produce = read_packed;
    input->end = input->at;
    return uses_zstd ? (source->zstd = ZSTD_createDStream()) != NULL
                     : inflateInit2(&source->gzip, GZIP_WINDOW_BITS) == Z_OK;
}

bool input_open(struct input *input, const char *path, struct error *error)
{
    struct input_source *source = calloc(1, sizeof(*source));
    *input = (struct input){.source = source};
    if (!source)
        return error_no_memory(error);
    source->produce = read_plain;
    source->descriptor =
        strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    input->failure = source->descriptor < 0 ? errno : 0;
    size_t held = 0;
    for (size_t count = 1; !input->failure && count > 0 && held < MAGIC_BYTES; held += count)
        count = read_plain(input, source->window + held, MAGIC_BYTES - held);
    input->at = source->window;
    input->end = input->at + held;
    if (input->failure)
        return error_set(error, "cannot read %s: %s", path, strerror(input->failure));
    bool is_packed = is_zstd(input->at) || memcmp(input->at, "\x1f\x8b", 2) == 0;
    return !is_packed || start_unpacking(input, is_zstd(input->at)) || error_no_memory(error);
}

void input_close(struct input *input)
{
    struct input_source *source = input->source;
    if (!source)
        return;
    if (source->descriptor >= 0)
        close(source->descriptor);
    inflateEnd(&source->gzip);
    ZSTD_freeDStream(source->zstd);
    free(source);
    input->source = NULL;
}
