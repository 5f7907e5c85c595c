/*
 * Starts the real EAL with no PCI bus and no hugepages, and probes the fake's ports in its place.
 */
#include "fake.h"

#include <dlfcn.h>
#include <rte_dev.h>
#include <rte_eal.h>
#include <stdlib.h>
#include <string.h>

#define MOST_WORDS 256

static char *const ALWAYS[] = {"--no-pci", "--no-huge", "--no-shconf", "-m", "1024"};

/* Returns the devargs if this word and perhaps the next allow a device, and steps past them. */
static const char *allowed_device(char **words, int count, int *at)
{
    const char *word = words[*at];
    if (strcmp(word, "-a") == 0 || strcmp(word, "--allow") == 0)
        return *at + 1 < count ? words[++*at] : "";
    if (strncmp(word, "--allow=", strlen("--allow=")) == 0)
        return word + strlen("--allow=");
    return strncmp(word, "-a", 2) == 0 ? word + 2 : NULL;
}

/* As in DPDK, a device that fails its probe does not fail the start. */
int rte_eal_init(int argc, char **argv)
{
    static char *words[MOST_WORDS + RTE_DIM(ALWAYS) + 1];
    const char *devices[MOST_WORDS];
    int count = 0, device_count = 0;
    if (argc > MOST_WORDS)
        abort();
    words[count++] = argv[0];
    for (size_t i = 0; i < RTE_DIM(ALWAYS); i++)
        words[count++] = ALWAYS[i];
    for (int i = 1; i < argc; i++) {
        const char *device = allowed_device(argv, argc, &i);
        if (device)
            devices[device_count++] = device;
        else if (strcmp(argv[i], "--in-memory") != 0)
            words[count++] = argv[i];
    }

    int (*real_init)(int, char **) = dlsym(RTLD_NEXT, "rte_eal_init");
    int status = real_init(count, words);
    for (int i = 0; status >= 0 && i < device_count; i++)
        fake_probe(devices[i]);
    return status;
}

/* No virtual device is made either, since one could open an interface of this machine. */
int rte_dev_probe(const char *devargs)
{
    return fake_probe(devargs);
}

/* The type is opaque, so a port stands for its own device. */
const char *rte_dev_name(const struct rte_device *dev)
{
    FOR_EACH(port, fake)
        if ((const void *)port == dev)
            return port->is.address;
    const char *(*real_name)(const struct rte_device *) = dlsym(RTLD_NEXT, "rte_dev_name");
    return real_name(dev);
}
