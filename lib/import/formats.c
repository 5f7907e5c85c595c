#include "import/formats.h"

#include "import/readers.h"
#include "import/syntax.h"

static const struct reader *const CONFIGURATIONS[] = {&NXOS_READER, &EOS_READER, &NVUE_READER,
                                                      &SONIC_READER};
static const struct reader *const LISTINGS[] = {&NXOS_QUEUING_READER, &MLNX_QOS_READER};

/* Their commands look so much like NX-OS's or EOS's that they would be misread. */
static const char *foreign_vendor_of(const struct pasted *text)
{
    static const struct {
        const char *vendor, *signs[4];
    } FOREIGN[] = {
        {"Dell OS10", {"trust-map dscp|dot1p $", "qos-map traffic-class $", "pfc-cos #"}},
        {"NVIDIA Onyx",
         {"dcb priority-flow-control ...", "interface ethernet $ dcb|qos|traffic-class ..."}},
        {"Huawei or H3C", {"sysname $", "dcb pfc ...", "priority-flow-control no-drop dot1p ..."}},
    };
    for (size_t i = 0; i < COUNT_OF(FOREIGN); i++)
        if (syntax_count_lines(text, FOREIGN[i].signs) > 0)
            return FOREIGN[i].vendor;
    return NULL;
}

static const struct reader *configuration_in(const struct pasted *text)
{
    const struct reader *best = NULL;
    size_t most = 0;
    for (size_t i = 0; i < COUNT_OF(CONFIGURATIONS); i++) {
        size_t signs = CONFIGURATIONS[i]->count_signs(text);
        best = signs > most ? CONFIGURATIONS[i] : best;
        most = signs > most ? signs : most;
    }
    return best && !foreign_vendor_of(text) ? best : NULL;
}

bool formats_know(const struct pasted *text)
{
    for (size_t i = 0; i < COUNT_OF(LISTINGS); i++)
        if (LISTINGS[i]->count_signs(text) > 0)
            return true;
    return configuration_in(text) || foreign_vendor_of(text);
}

static struct device *add_device(struct import *import, const struct reader *reader,
                                 const struct pasted *text)
{
    struct device *device = &import->devices.items[import->devices.count++];
    *device =
        (struct device){text->name,     reader->name,    reader->role, .remarks = &import->remarks,
                        &import->arena, &import->failure};
    return device;
}

static bool fail_unknown(struct import *import, const struct pasted *text)
{
    const char *vendor = foreign_vendor_of(text);
    error_set(&import->failure, "%s: %s%s", text->name,
              vendor ? "it seems to be for " : "no known format is in it", vendor ? vendor : "");
    return error_append(&import->failure, ". The known ones are Cisco NX-OS (a configuration, or "
                                          "`show queuing interface`), SONiC (config_db.json "
                                          "or qos.json), NVIDIA Cumulus (NVUE commands or YAML), "
                                          "Arista EOS, and the output of mlnx_qos");
}

/*
 * Tries to read a text and those of its format after it as one device. Marks the ones that it took.
 */
static bool read_as_parts(struct import *import, const struct pasted *texts,
                          const struct reader **readers, size_t count)
{
    const struct pasted *parts[MOST_IMPORTED_FILES];
    const struct reader *reader = readers[0];
    size_t part_count = 0;
    for (size_t i = 0; i < count; i++)
        if (readers[i] == reader)
            parts[part_count++] = &texts[i];
    if (!reader->read_parts || part_count < 2)
        return false;
    if (!reader->read_parts(add_device(import, reader, texts), parts, part_count)) {
        import->devices.count--;
        return false;
    }
    for (size_t i = 1; i < count; i++)
        readers[i] = readers[i] == reader ? NULL : readers[i];
    return true;
}

bool formats_read(struct import *import, const struct pasted *texts, size_t count)
{
    const struct reader *readers[MOST_IMPORTED_FILES];
    for (size_t i = 0; i < count; i++) {
        readers[i] = configuration_in(&texts[i]);
        if (!readers[i] && (foreign_vendor_of(&texts[i]) || !formats_know(&texts[i])))
            return fail_unknown(import, &texts[i]);
    }
    for (size_t i = 0; i < count && !import->failure.message[0]; i++) {
        const struct pasted *text = &texts[i];
        if (readers[i] && !read_as_parts(import, text, readers + i, count - i))
            readers[i]->read(add_device(import, readers[i], text), text);
        for (size_t j = 0; j < COUNT_OF(LISTINGS); j++)
            if (LISTINGS[j]->count_signs(text) > 0)
                LISTINGS[j]->read(add_device(import, LISTINGS[j], text), text);
    }
    FOR_EACH(device, import->devices)
        if (!device->variants)
            device_fail(device, 0, "it begins as %s does, but has no settings", device->format);
    return !import->failure.message[0];
}
