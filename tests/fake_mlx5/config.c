/* Reads the ports' settings when the library is loaded, and finds ports by their names. */
#include "fake.h"

#include <stdlib.h>
#include <string.h>

struct fake_world fake = {.lock = PTHREAD_MUTEX_INITIALIZER, .load_began_ns = FAKE_NEVER};

static const struct setting {
    const char *key;
    size_t offset;
    bool is_text;
} SETTINGS[] = {
#define TEXT(name) {#name, offsetof(struct fake_settings, name), true},
#define NUMBER(name) {#name, offsetof(struct fake_settings, name), false},
    FAKE_TEXTS(TEXT) FAKE_NUMBERS(NUMBER)};

static void give_up(const char *problem, const char *detail)
{
    fprintf(stderr, "fake mlx5: %s: %s\n", problem, detail);
    abort();
}

static void read_word(struct fake_settings *settings, char *word)
{
    const char *key = strsep(&word, "=");
    for (size_t i = 0; word && i < RTE_DIM(SETTINGS); i++) {
        void *place = (char *)settings + SETTINGS[i].offset;
        if (strcmp(key, SETTINGS[i].key) != 0)
            continue;
        if (SETTINGS[i].is_text)
            snprintf(place, FAKE_TEXT_BYTES, "%s", word);
        else
            *(int64_t *)place = strtoll(word, NULL, 10);
        return;
    }
    give_up("unknown setting", key);
}

static void read_port(struct fake_port *port, char *line)
{
    for (char *word; (word = strsep(&line, " \n"));)
        if (word[0])
            read_word(&port->is, word);
    for (unsigned dscp = 0; dscp < FAKE_DSCPS; dscp++) {
        port->priority_of_dscp[dscp] = (uint8_t)(dscp / 8);
        port->has_dscp_entry[dscp] = port->is.trust_dscp;
    }
    fake_counters_init(port);
    fake_log_state(port, "before");
}

__attribute__((constructor)) static void load(void)
{
    const char *path = getenv("FAKE_MLX5_PORTS");
    FILE *file = path ? fopen(path, "r") : NULL;
    if (!file)
        give_up("cannot read", "FAKE_MLX5_PORTS");
    fake_log_open();
    char line[4096];
    while (fake.port_count < FAKE_MOST_PORTS && fgets(line, sizeof(line), file))
        read_port(&fake.ports[fake.port_count++], line);
    fclose(file);
}

__attribute__((destructor)) static void unload(void)
{
    FOR_EACH(port, fake)
        fake_log_state(port, "after");
}

struct fake_port *fake_port_at(const char *address)
{
    FOR_EACH(port, fake)
        if (strcmp(port->is.address, address) == 0)
            return port;
    return NULL;
}

struct fake_port *fake_port_named(const char *interface)
{
    FOR_EACH(port, fake)
        if (strcmp(port->is.interface, interface) == 0)
            return port;
    return NULL;
}

struct rte_ether_addr fake_port_mac(const struct fake_port *port)
{
    return (struct rte_ether_addr){{0x02, 0x15, 0xb3, 0, 0, (uint8_t)(port - fake.ports + 1)}};
}

int64_t fake_moment_ns(int64_t into_load_ns)
{
    int64_t began_ns = fake.load_began_ns;
    return into_load_ns && began_ns != FAKE_NEVER ? began_ns + into_load_ns : FAKE_NEVER;
}
