/*
 * Preloaded, this makes rocebench plan for 16 CPUs, and DPDK run those lcores on the CPUs that
 * there are. Roles that share an lcore cannot race, so a small host would otherwise hide races.
 */
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <stdio.h>
#include <string.h>

#define PRETENDED_CPUS 16

int rte_eal_init(int count, char **words);

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int sched_getaffinity(pid_t process, size_t size, cpu_set_t *cpus)
{
    (void)process;
    CPU_ZERO_S(size, cpus);
    for (size_t cpu = 0; cpu < PRETENDED_CPUS; cpu++)
        CPU_SET_S(cpu, size, cpus);
    return 0;
}

/* Turns `0@(0,1),1@15,2@14` into `(0-2)@(0,1)`. */
static char *on_real_cpus(const char *lcores)
{
    static char text[8 * CPU_SETSIZE];
    int last = -1;
    for (const char *at = lcores; *at; at++)
        last += *at == '@';
    cpu_set_t real;
    pthread_getaffinity_np(pthread_self(), sizeof(real), &real);
    size_t length = (size_t)snprintf(text, sizeof(text), "(0-%d)@(", last);
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &real))
            length += (size_t)snprintf(text + length, sizeof(text) - length, "%zu,", cpu);
    text[length - 1] = ')';
    return text;
}

int rte_eal_init(int count, char **words)
{
    for (int i = 1; i < count; i++)
        if (strcmp(words[i - 1], "--lcores") == 0)
            words[i] = on_real_cpus(words[i]);
    int (*real_init)(int, char **) = dlsym(RTLD_NEXT, "rte_eal_init");
    return real_init(count, words);
}
