#include "capture/playlist.h"

#include "base/text.h"
#include "wire/unwrap.h"

#include <pcap/pcap.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { ERF_TYPE_AT = 8, ERF_INFINIBAND = 21, ERF_INFINIBAND_LINK = 25 };

/* Each file is opened once to find its first frame. A pipe cannot be opened again, so it stays. */
struct playlist_entry {
    const char *path;
    size_t place;
    int64_t first_ns;
    struct reader *reader;
    struct record first;
    bool has_first, is_empty;
};

static NEVER_INLINE bool refuse_link(const char *path, uint32_t link_type,
                                     const struct record *record, struct error *error)
{
    unsigned erf_type = link_type == LINK_ERF && record && record->held_bytes > ERF_TYPE_AT
                            ? record->data[ERF_TYPE_AT] & 0x7f
                            : 0;
    if (link_type == LINK_INFINIBAND || erf_type == ERF_INFINIBAND ||
        erf_type == ERF_INFINIBAND_LINK)
        return error_set(error, "%s holds native InfiniBand%s, which is not RoCE",
                         reader_name(path), link_type == LINK_ERF ? " in ERF records" : "");
    const char *description = pcap_datalink_val_to_description((int)link_type);
    return error_set(error,
                     "%s has the link type %u (%s); allowed: Ethernet, Linux cooked and raw IP",
                     reader_name(path), link_type, description ? description : "unknown");
}

static bool has_readable_interface(const struct reader *reader)
{
    for (size_t i = 0; i < reader->interface_count; i++)
        if (link_type_is_readable(reader->interfaces[i].link_type))
            return true;
    return false;
}

static bool begin_entry(struct playlist_entry *entry, struct error *error)
{
    if (!(entry->reader = reader_open(entry->path, error)))
        return false;
    entry->has_first = reader_next(entry->reader, &entry->first);
    entry->first_ns = entry->has_first ? entry->first.time_ns : TIME_NEVER;
    bool may_gain_interfaces = entry->has_first && entry->reader->record_header_bytes == 0;
    return may_gain_interfaces || entry->reader->interface_count == 0 ||
           has_readable_interface(entry->reader) ||
           refuse_link(entry->path, entry->reader->interfaces[0].link_type,
                       entry->has_first ? &entry->first : NULL, error);
}

static int by_first_frame(const void *left, const void *right)
{
    const struct playlist_entry *a = left, *b = right;
    if (a->first_ns != b->first_ns)
        return a->first_ns < b->first_ns ? -1 : 1;
    return a->place < b->place ? -1 : 1;
}

static bool survey(struct playlist *playlist, struct error *error)
{
    const struct playlist_settings *settings = &playlist->settings;
    bool has_pipe = false;
    for (size_t i = 0; i < settings->path_count; i++) {
        struct playlist_entry *entry = &playlist->entries[i];
        *entry =
            (struct playlist_entry){.path = settings->paths[i], .place = i, .first_ns = TIME_NEVER};
        struct stat status;
        bool is_file = strcmp(entry->path, "-") != 0 && stat(entry->path, &status) == 0 &&
                       S_ISREG(status.st_mode);
        /* The newest file of a rotation may have nothing in it yet. */
        entry->is_empty = is_file && status.st_size == 0 && settings->path_count > 1;
        if (!entry->is_empty && !begin_entry(entry, error))
            return false;
        if (!is_file) {
            has_pipe = true;
            continue;
        }
        playlist->total_bytes += status.st_size;
        reader_close(entry->reader);
        entry->reader = NULL;
    }
    playlist->total_bytes = has_pipe ? 0 : playlist->total_bytes;
    qsort(playlist->entries, settings->path_count, sizeof(*playlist->entries), by_first_frame);
    return true;
}

static int64_t since_start_ns(struct moment moment, int64_t start_ns, int64_t fallback_ns)
{
    return !moment.is_given ? fallback_ns : moment.is_date ? moment.ns - start_ns : moment.ns;
}

static bool set_window(struct playlist *playlist, struct error *error)
{
    int64_t first_ns = playlist->entries[0].first_ns;
    int64_t start_ns = playlist->input.start_ns = first_ns == TIME_NEVER ? 0 : first_ns;
    playlist->from_ns = since_start_ns(playlist->settings.from, start_ns, INT64_MIN);
    playlist->to_ns = since_start_ns(playlist->settings.to, start_ns, TIME_NEVER);
    return playlist->from_ns < playlist->to_ns || error_set(error, "--from is not before --to");
}

struct playlist *playlist_open(const struct playlist_settings *settings, struct error *error)
{
    struct playlist *playlist = calloc(1, sizeof(*playlist));
    if (playlist) {
        playlist->settings = *settings;
        playlist->entries = calloc(settings->path_count, sizeof(*playlist->entries));
        playlist->input.files.items = calloc(settings->path_count, sizeof(struct observed_file));
        playlist->input.missed = UNMEASURED;
    }
    if (!playlist || !playlist->entries || !playlist->input.files.items)
        error_no_memory(error);
    else if (survey(playlist, error) && set_window(playlist, error))
        return playlist;
    playlist_close(playlist);
    return NULL;
}

void playlist_close(struct playlist *playlist)
{
    if (!playlist)
        return;
    for (size_t i = 0; playlist->entries && i < playlist->settings.path_count; i++)
        reader_close(playlist->entries[i].reader);
    for (size_t i = 0; i < playlist->vantage_count; i++) {
        filter_free(playlist->vantages[i]->filter);
        free(playlist->vantages[i]);
    }
    free(playlist->input.files.items);
    free(playlist->entries);
    free(playlist);
}

static struct vantage *add_vantage(struct playlist *playlist,
                                   const struct file_interface *interface, uint32_t place)
{
    if (playlist->vantage_count == MOST_INTERFACES) {
        error_set(&playlist->failure, "the captures have more than 1,024 interfaces, the limit");
        return NULL;
    }
    struct vantage *vantage = malloc(sizeof(*vantage));
    if (!vantage) {
        error_no_memory(&playlist->failure);
        return NULL;
    }
    *vantage = (struct vantage){.link_type = interface->link_type,
                                .place = place,
                                .number = (uint32_t)playlist->vantage_count,
                                .speed_bps = interface->speed_bps,
                                .is_of_run = interface->is_of_run,
                                .is_readable = link_type_is_readable(interface->link_type)};
    text_copy(vantage->name, sizeof(vantage->name), interface->name);
    playlist->vantages[playlist->vantage_count++] = vantage;
    if (!playlist->settings.filter || !vantage->is_readable)
        return vantage;
    vantage->filter =
        filter_compile(playlist->settings.filter, vantage->link_type, &playlist->failure);
    return vantage->filter ? vantage : NULL;
}

static NEVER_INLINE struct vantage *find_vantage(struct playlist *playlist, uint32_t place)
{
    const struct file_interface *interface = &playlist->reader->interfaces[place];
    if (playlist->reader_version != playlist->reader->version)
        memset(playlist->vantage_of, 0, sizeof(playlist->vantage_of));
    playlist->reader_version = playlist->reader->version;
    for (size_t i = 0; i < playlist->vantage_count; i++) {
        struct vantage *vantage = playlist->vantages[i];
        if (vantage->place == place && vantage->link_type == interface->link_type &&
            strcmp(vantage->name, interface->name) == 0)
            return playlist->vantage_of[place] = vantage;
    }
    return playlist->vantage_of[place] = add_vantage(playlist, interface, place);
}

static struct observed_file *present_file(struct playlist *playlist)
{
    return &playlist->input.files.items[playlist->present];
}

static void end_file(struct playlist *playlist)
{
    struct observed_file *file = present_file(playlist);
    struct reader *reader = playlist->reader;
    file->frames = playlist->number - file->frames_before;
    file->stop_reason = reader->stop_reason;
    file->missed = reader_missed(reader);
    playlist->input.is_filtered |= reader->is_filtered;
    file->is_complete = reader->interfaces[0].is_of_run && file->missed == 0 &&
                        reader->stated_frames == file->frames;
    playlist->input.missed = count_sum(playlist->input.missed, file->missed);
    playlist->bytes_done += reader->input.bytes_read;
    reader_close(reader);
    playlist->reader = playlist->entries[playlist->present++].reader = NULL;
}

/* Moves on to the first frame of the next file that has one. */
static NEVER_INLINE bool next_file(struct playlist *playlist, struct record *record)
{
    for (;;) {
        if (playlist->reader)
            end_file(playlist);
        if (playlist->present == playlist->settings.path_count || playlist->has_failed)
            return false;
        struct playlist_entry *entry = &playlist->entries[playlist->present];
        if (entry->is_empty) {
            playlist->input.files.items[playlist->input.files.count++] = (struct observed_file){
                entry->path, "it is empty", playlist->number, .missed = UNMEASURED};
            playlist->present++;
            continue;
        }
        if (!entry->reader && !begin_entry(entry, &playlist->failure)) {
            playlist->has_failed = true;
            return false;
        }
        playlist->reader = entry->reader;
        playlist->reader_version = SIZE_MAX;
        playlist->input.files.count++;
        *present_file(playlist) = (struct observed_file){
            .name = reader_name(entry->path),
            .frames_before = playlist->number,
            .first_ns = entry->has_first ? entry->first_ns - playlist->input.start_ns : 0,
        };
        *record = entry->first;
        if (entry->has_first)
            return true;
    }
}

static bool is_chosen(struct playlist *playlist, const struct played *played)
{
    const struct record *record = &played->record;
    const struct vantage *vantage = played->vantage;
    if (UNLIKELY(!vantage->is_readable) && playlist->unreadable_frames++ == 0)
        refuse_link(playlist->entries[playlist->present].path, vantage->link_type, record,
                    &playlist->failure);
    return record->time_ns >= playlist->from_ns && record->time_ns < playlist->to_ns &&
           (!playlist->settings.filter ||
            (vantage->filter &&
             filter_passes(vantage->filter, record->data, record->held_bytes, record->length)));
}

static bool place(struct playlist *playlist, struct played *played)
{
    struct record *record = &played->record;
    played->vantage = playlist->vantage_of[record->interface];
    if (UNLIKELY(!played->vantage || playlist->reader_version != playlist->reader->version) &&
        !(played->vantage = find_vantage(playlist, record->interface))) {
        playlist->has_failed = true;
        return false;
    }
    played->number = ++playlist->number;
    record->time_ns -= playlist->input.start_ns;
    present_file(playlist)->last_ns = record->time_ns;
    return true;
}

/* Only the first may move the reader's window, since the records point into it. */
static bool read_record(struct playlist *playlist, struct record *record, bool is_first)
{
    if (LIKELY(!is_first))
        return reader_next_at_hand(playlist->reader, record);
    return !playlist->has_failed && ((playlist->reader && reader_next(playlist->reader, record)) ||
                                     next_file(playlist, record));
}

size_t playlist_next_few(struct playlist *playlist, struct played *played, size_t most)
{
    size_t count = 0;
    while (count < most && read_record(playlist, &played[count].record, count == 0) &&
           place(playlist, &played[count])) {
        if (LIKELY(is_chosen(playlist, &played[count])))
            count++;
        else
            playlist->input.left_out++;
    }
    return count;
}

bool playlist_finish(struct playlist *playlist, struct observed_input *input, struct error *error)
{
    if (playlist->has_failed ||
        (playlist->number > 0 && playlist->unreadable_frames == playlist->number)) {
        *error = playlist->failure;
        return false;
    }
    if (playlist->reader)
        end_file(playlist);
    *input = playlist->input;
    input->unreadable = playlist->unreadable_frames;
    input->is_filtered |= playlist->settings.filter != NULL;
    playlist->input.files.items = NULL;
    return true;
}

double playlist_progress(const struct playlist *playlist)
{
    int64_t bytes =
        playlist->bytes_done + (playlist->reader ? playlist->reader->input.bytes_read : 0);
    return playlist->total_bytes ? (double)bytes / (double)playlist->total_bytes : -1;
}
