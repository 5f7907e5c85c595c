/* Whether this process gets CPUs that keep their pace, and the rights that its ports need. */
#include "doctor/examination.h"

#include "base/text.h"
#include "host/rights.h"

#include <string.h>

#define CPU_FOLDER "/sys/devices/system/cpu/cpu%zu"

/* C1 and C1E wake within this. Deeper states take tens to hundreds of microseconds. */
#define SLOWEST_WAKE_US 10

static void find_in_governors(struct examination *exam)
{
    cpu_set_t scaled;
    CPU_ZERO(&scaled);
    char governor[32], example[32] = "";
    int known = 0;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++) {
        if (!CPU_ISSET(cpu, &exam->survey->cpus) ||
            !sysfs_text(exam->host, governor, sizeof(governor),
                        CPU_FOLDER "/cpufreq/scaling_governor", cpu))
            continue;
        known++;
        if (strcmp(governor, "performance") != 0) {
            CPU_SET(cpu, &scaled);
            text_copy(example, sizeof(example), governor);
        }
    }
    if (known == 0 || known < CPU_COUNT(&exam->survey->cpus))
        note_unknown(exam, "the CPUs' frequency governor");
    if (CPU_COUNT(&scaled) == 0)
        return;
    judgement_add_finding(exam->judgement, "governor", SEVERITY_WARNING,
                          "the CPUs %s have the governor %s, so a run starts at a low clock rate",
                          format_cpus(&scaled).text, example);
    prescribe(exam->judgement, "cpupower frequency-set -g performance");
}

/* Of the idle states that are enabled. UNMEASURED if the CPU lists none. */
static int64_t slowest_wake_us(const struct host *host, size_t cpu)
{
    char states[16][SYSFS_NAME_BYTES];
    int64_t slowest_us = UNMEASURED;
    for (size_t i = sysfs_list(host, states, COUNT_OF(states), CPU_FOLDER "/cpuidle", cpu);
         i-- > 0;) {
        bool is_off = sysfs_number(host, CPU_FOLDER "/cpuidle/%s/disable", cpu, states[i]) > 0;
        int64_t wake_us = sysfs_number(host, CPU_FOLDER "/cpuidle/%s/latency", cpu, states[i]);
        slowest_us = max_i64(slowest_us, is_off ? 0 : wake_us);
    }
    return slowest_us;
}

static void find_in_idle_states(struct examination *exam)
{
    int64_t slowest_us = UNMEASURED;
    for (size_t cpu = 0; cpu < CPU_SETSIZE; cpu++)
        if (CPU_ISSET(cpu, &exam->survey->cpus))
            slowest_us = max_i64(slowest_us, slowest_wake_us(exam->host, cpu));
    if (slowest_us == UNMEASURED)
        note_unknown(exam, "the CPUs' idle states");
    if (slowest_us <= SLOWEST_WAKE_US)
        return;
    judgement_add_finding(exam->judgement, "idle-states", SEVERITY_WARNING,
                          "CPUs may enter idle states that take %ld us to leave, which adds to "
                          "latency and to the gaps between frames",
                          (long)slowest_us);
    prescribe(exam->judgement, "cpupower idle-set -D %d", SLOWEST_WAKE_US + 1);
}

/* Two ports take a generator and an analyzer each, and the main thread reads the counters. */
static void find_few_cpus(struct examination *exam)
{
    enum { CPUS_FOR_TWO_PORTS = 5 };
    int count = CPU_COUNT(&exam->survey->cpus);
    if (count == 0)
        note_unknown(exam, "its CPUs");
    else if (count < CPUS_FOR_TWO_PORTS)
        judgement_add_finding(exam->judgement, "few-cpus", SEVERITY_NOTE,
                              "this process may use %d of the %d CPUs that two busy ports take. "
                              "Generators and analyzers will share them, at a lower rate",
                              count, CPUS_FOR_TWO_PORTS);
}

void examine_power(struct examination *exam)
{
    find_few_cpus(exam);
    find_in_governors(exam);
    find_in_idle_states(exam);
}

void examine_rights(struct examination *exam)
{
    bool has_mlx5 = false, has_interface = false;
    FOR_EACH(port, exam->survey->ports) {
        has_mlx5 |= port->use == USE_FABRIC && card_is_mlx5(&port->card);
        has_interface |= port->wired && !port->is_pci_port;
    }
    bool needs_raw = has_mlx5 || has_interface;
    char status[8], missing[64] = "";
    if (!sysfs_text(exam->host, status, sizeof(status), "/proc/self/status")) {
        note_unknown(exam, "this process's capabilities");
        return;
    }
    if ((needs_raw || !exam->survey->testbed) && !process_has_capability(exam->host, CAP_NET_RAW))
        text_append_item(missing, sizeof(missing), "CAP_NET_RAW");
    if (has_mlx5 && !process_has_capability(exam->host, CAP_NET_ADMIN))
        text_append_item(missing, sizeof(missing), "CAP_NET_ADMIN");
    if (!missing[0])
        return;
    judgement_add_finding(exam->judgement, "permissions",
                          needs_raw ? severity_for_tester(exam, SEVERITY_ERROR) : SEVERITY_NOTE,
                          "this process lacks %s, which a run on %s needs", missing,
                          has_mlx5 ? "an mlx5" : "a kernel interface");
    prescribe(exam->judgement, "sudo rocebench ...  # in a container, also --cap-add each of them");
}
