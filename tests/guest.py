"""Boots Debian's kernel under QEMU, for tests that need hardware or modules that the host lacks.

The guest sees the host's /usr and the checkout, read-only and at their own paths, so it runs the
host's programs. Commands run as root in a folder that both sides can write. Every module of the
kernel is there, for `modules` or for the kernel to load by itself. The guest has no network device
but those that the test gives it, on the taps of a bridge in a new namespace.
"""

import contextlib
import os
import platform
import re
import select
import shlex
import shutil
import subprocess
import tempfile
from pathlib import Path

from harness import ROOT, require
from namespace import made_namespace

CACHE = ROOT / "build-guest"
QEMU = "qemu-system-x86_64"
KERNEL_ARGUMENTS = ("console=ttyS0 quiet panic=-1 mitigations=off cryptomgr.notests tsc=reliable "
                    "no_timer_check nowatchdog")

# Generous, since emulation on a busy host is many times slower than on an idle one.
ANSWER_S = 240
LIFE_S = 1200

INIT = """#!/bin/busybox sh
set -e
/bin/busybox --install -s /bin
for module in /modules/*; do insmod $module; done
share() {{
    mkdir -p "/host$2"
    mount -t 9p -o "trans=virtio,version=9p2000.L,msize=512000,$3" "$1" "/host$2"
}}
mount -t proc proc /proc
mount -t sysfs sysfs /sys
mount -t devtmpfs devtmpfs /dev
mkdir -p /host/proc /host/sys /host/dev /host/run /host/var /host/etc
mkdir -m 1777 /host/tmp
for folder in proc sys dev; do mount -o bind /$folder /host/$folder; done
for folder in bin sbin lib lib64; do ln -s usr/$folder /host/$folder; done
ln -s /run /host/var/run
ln -s /proc/self/fd /dev/fd
share usr /usr ro,cache=loose
share checkout {checkout} ro,cache=loose
share folder /mnt cache=none
ln -s /host{modules_folder} /lib/modules
ln -s /bin/busybox /sbin/modprobe
for module in {modules}; do modprobe $module; done

exec </dev/ttyS1 >/dev/ttyS1
stty raw -echo clocal
echo ready
export PATH=/usr/sbin:/usr/bin
while read -r name; do
    status=0
    /bin/chroot /host /bin/sh -ec "cd /mnt; exec sh -e $name.sh >$name.out 2>$name.err" \\
        </dev/null >/dev/console || status=$?
    echo $status
done
"""


def output_of(*command, **options):
    finished = subprocess.run(command, capture_output=True, text=True, **options)
    assert finished.returncode == 0, f"{command}: {finished.stderr}"
    return finished.stdout


def unpack(package, prepare=lambda folder: None):
    """The folder with a Debian package's files. It is downloaded once, and never installed."""
    folder = CACHE / package
    if folder.is_dir():
        return folder
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        fetched = subprocess.run(["apt-get", "-o", "Acquire::Retries=3", "download", package],
                                 cwd=scratch, capture_output=True, text=True)
        require(fetched.returncode == 0,
                f"cannot download {package}; try `apt-get update`: {fetched.stderr}")
        files = Path(scratch, "files")
        output_of("dpkg", "-x", next(Path(scratch).glob("*.deb")), files)
        prepare(files)
        files.rename(folder)
    return folder


def kernel_version(kernel):
    return next(kernel.glob("boot/vmlinuz-*")).name.removeprefix("vmlinuz-")


def index_modules(kernel):
    if not (kernel / "lib").exists():
        (kernel / "lib").symlink_to("usr/lib")
    output_of("depmod", "-b", kernel, kernel_version(kernel))


def unpack_kernel():
    """The package's name changes with each release, and any that is cached will do."""
    for cached in sorted(CACHE.glob("linux-image-*")):
        return cached
    listing = subprocess.run(["apt-cache", "depends", "linux-image-amd64"], capture_output=True,
                             text=True, env={**os.environ, "LC_ALL": "C"}).stdout
    found = re.search(r"Depends: (linux-image-\S+)", listing)
    require(found, "needs Debian's linux-image-amd64 in apt's lists; try `apt-get update`")
    return unpack(found[1], index_modules)


def write_initramfs(path, kernel, modules):
    """It holds only what mounts the host's folders."""
    needed = output_of("modprobe", "-a", "-C", os.devnull, "-d", kernel, "-S",
                       kernel_version(kernel), "--show-depends", "virtio_pci", "9pnet_virtio", "9p")
    with tempfile.TemporaryDirectory() as scratch:
        tree = Path(scratch)
        for name in ("bin", "sbin", "lib", "modules", "proc", "sys", "dev", "host"):
            (tree / name).mkdir()
        shutil.copy(next(unpack("busybox-static").glob("**/bin/busybox")), tree / "bin")
        for index, module in enumerate(dict.fromkeys(re.findall(r"insmod (.*\S)", needed))):
            shutil.copy(module, tree / f"modules/{index:02}-{Path(module).name}")
        (tree / "init").write_text(INIT.format(
            checkout=shlex.quote(str(ROOT)), modules=" ".join(modules),
            modules_folder=shlex.quote(str(kernel / "lib/modules"))))
        (tree / "init").chmod(0o755)
        names = "\n".join(str(item.relative_to(tree)) for item in sorted(tree.rglob("*")))
        output_of("cpio", "-o", "-H", "newc", "-O", path, input=names, cwd=tree)


def bridged_taps(queue_counts, mtu=9000):
    """The context of a new namespace, in which each named tap is on one bridge."""
    require(os.access("/dev/net/tun", os.W_OK), "needs /dev/net/tun, to make taps")
    script = ["echo 1 > /proc/sys/net/ipv6/conf/default/disable_ipv6",
              "ip link add switch up type bridge mcast_snooping 0"]
    for tap, queues in queue_counts.items():
        # The long queue holds a test's frames while the host does not run the guest.
        script += [f"ip tuntap add {tap} mode tap {'multi_queue' * (queues > 1)}",
                   f"ip link set {tap} mtu {mtu} txqueuelen 30000 master switch up"]
    return made_namespace("\n".join(script))


def tap_netdev(tap, queues=1):
    """QEMU's arguments for a tap of bridged_taps(). A device takes it with `netdev=TAP`."""
    return ["-netdev", f"tap,id={tap},ifname={tap},script=no,downscript=no,vhost=off"
            + f",queues={queues}" * (queues > 1)]


class Guest:
    def __init__(self, folder, process):
        self.folder = folder
        self.process = process
        self.command_count = 0

    def answer(self):
        """A guest that does not answer is ended, so that it cannot slow the tests that follow."""
        line = b""
        while not line.endswith(b"\n"):
            is_ready = select.select([self.process.stdout], [], [], ANSWER_S)[0]
            more = self.process.stdout.read(1) if is_ready else b""
            if not more:
                self.process.terminate()
                log = (self.folder / "console.log").read_text(errors="replace")
                raise AssertionError(f"the guest does not answer:\n{log[-4000:]}")
            line += more
        return line.decode().strip()

    def run(self, script):
        """Runs a shell script, which stops at its first error, in the shared folder."""
        self.command_count += 1
        name = f"command-{self.command_count}"
        (self.folder / f"{name}.sh").write_text(script)
        self.process.stdin.write(f"{name}\n".encode())
        status = int(self.answer())
        return subprocess.CompletedProcess(script, status, *(
            (self.folder / f"{name}.{end}").read_text(errors="replace") for end in ("out", "err")))

    def output(self, script):
        finished = self.run(script)
        assert finished.returncode == 0, f"{script}\n{finished.stderr}"
        return finished.stdout


def share_arguments(tag, folder, options=""):
    path = str(folder).replace(",", ",,")
    return ["-virtfs", f"local,path={path},mount_tag={tag},security_model=none,multidevs=remap"
            + options]


@contextlib.contextmanager
def boot(folder, machine=("-m", "256"), modules=(), kernel_arguments="", prefix=()):
    """`machine` is QEMU's arguments for CPUs, memory and devices. Each guest needs its folder."""
    missing = [name for name in (QEMU, "cpio", "depmod", "apt-get") if not shutil.which(name)]
    require(not missing, f"needs {', '.join(missing)}, to boot a guest")
    require(platform.machine() == "x86_64", "needs an x86-64 host, whose programs the guest runs")
    kernel = unpack_kernel()
    folder.chmod(0o755)
    write_initramfs(folder / "initramfs", kernel, modules)

    # However the test process ends, the guest ends with it.
    command = [*prefix, "setpriv", "--pdeathsig", "TERM", "timeout", "-k", "5", str(LIFE_S), QEMU,
               "-accel", "tcg,thread=multi", "-cpu", "Westmere", "-nodefaults", "-no-reboot",
               "-display", "none", "-kernel", next(kernel.glob("boot/vmlinuz-*")),
               "-initrd", folder / "initramfs", "-append", f"{KERNEL_ARGUMENTS} {kernel_arguments}",
               "-chardev", "file,id=console,path=console.log,append=on",
               "-serial", "chardev:console", "-serial", "stdio",
               *share_arguments("usr", "/usr", ",readonly=on"),
               *share_arguments("checkout", ROOT, ",readonly=on"),
               *share_arguments("folder", folder), *machine]
    with open(folder / "console.log", "ab") as log, subprocess.Popen(
            command, cwd=folder, bufsize=0, stdin=subprocess.PIPE, stdout=subprocess.PIPE,
            stderr=log) as process:
        try:
            guest = Guest(folder, process)
            assert guest.answer().endswith("ready")
            yield guest
        finally:
            process.terminate()
