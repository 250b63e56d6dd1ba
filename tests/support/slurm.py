"""A one-node Slurm that lives in a temporary folder and listens on loopback only."""

import getpass
import ipaddress
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

import psutil
import pytest

from tests.support.processes import PATIENCE, wait_for

PROGRAMS = (
    "munged",
    "slurmctld",
    "slurmd",
    "sbatch",
    "scancel",
    "scontrol",
    "sinfo",
    "squeue",
    "srun",
)

# The node claims two processors whatever the machine has, so that two jobs run at once.
CONFIG = """\
ClusterName=cohpipe
SlurmctldHost={host}(127.0.0.1)
SlurmctldPort={ports[0]}
SlurmdPort={ports[1]}
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser={user}
SlurmdUser={user}
AuthType=auth/munge
AuthInfo=socket={folder}/munge.socket
StateSaveLocation={folder}/state
SlurmdSpoolDir={folder}/spool
SlurmctldPidFile={folder}/slurmctld.pid
SlurmdPidFile={folder}/slurmd.pid
SlurmctldLogFile={folder}/slurmctld.log
SlurmdLogFile={folder}/slurmd.log
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
KillWait=1
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
NodeName={host} NodeAddr=127.0.0.1 CPUs=2
PartitionName=small Nodes=ALL Default=YES MaxTime=INFINITE State=UP
"""


class Cluster:
    def __init__(self, folder):
        self.config = folder / "slurm.conf"
        others = {k: v for k, v in os.environ.items() if not k.startswith(("SLURM", "SQUEUE"))}
        self.environment = {**others, "SLURM_CONF": str(self.config)}

    def ask(self, *command):
        done = subprocess.run(command, env=self.environment, capture_output=True, text=True)
        return done.stdout.split()

    def jobs(self, *options):
        return self.ask("squeue", "--noheader", "--array", "--format=%i", *options)


@contextmanager
def cluster():
    path = os.pathsep.join([os.environ["PATH"], "/usr/sbin"])
    programs = {name: shutil.which(name, path=path) for name in PROGRAMS}
    if missing := [name for name, found in programs.items() if not found]:
        pytest.skip(f"Slurm is not installed: {', '.join(missing)} not found")
    pytest.importorskip("submitit")
    host = socket.gethostname()
    if not _is_loopback(host):  # Slurm listens on this name's address, or else on every address
        pytest.skip(f"/etc/hosts does not give {host} a loopback address")
    address = socket.gethostbyname(host)
    with ExitStack() as stack:
        # Not pytest's folder, whose path may be too long for a socket.
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="slurm-")))
        slurm = Cluster(folder)
        for name in ("state", "spool"):
            (folder / name).mkdir()
        (folder / "munge.key").touch(0o600)
        (folder / "munge.key").write_bytes(os.urandom(128))
        values = {"host": host.split(".")[0], "user": getpass.getuser(), "folder": folder}
        config = CONFIG.format(ports=_free_ports(address), **values)
        slurm.config.write_text(config.replace("127.0.0.1", address))

        def start(name, *options):
            log = stack.enter_context((folder / f"{name}.out").open("w"))
            command = [programs[name], *options]
            daemon = subprocess.Popen(command, env=slurm.environment, stdout=log, stderr=log)
            stack.callback(daemon.wait, PATIENCE)
            stack.callback(daemon.terminate)
            daemons[name] = daemon

        def when(condition):
            for name, daemon in daemons.items():
                assert daemon.poll() is None, (folder / f"{name}.out").read_text()
            return condition

        daemons = {}
        folder.chmod(0o755)  # munged insists that everyone can reach its socket
        files = [f"--{kind}-file={folder}/munge.{kind}" for kind in ("key", "pid", "log", "seed")]
        start("munged", "--foreground", f"--socket={folder}/munge.socket", *files)
        wait_for(lambda: when((folder / "munge.socket").exists()), "munged")
        start("slurmctld", "-D")
        start("slurmd", "-D")
        wait_for(lambda: when(slurm.ask("sinfo", "-h", "-o%t") == ["idle"]), "the node")
        listening = [
            each.laddr.ip
            for daemon in daemons.values()
            for each in psutil.Process(daemon.pid).net_connections()
            if each.status == psutil.CONN_LISTEN
        ]
        assert set(listening) == {address}
        try:
            yield slurm
        finally:
            slurm.ask("scancel", "--partition=small")
            wait_for(lambda: not slurm.jobs(), "the jobs to end")


def _is_loopback(host):
    entries = [line.split("#")[0].split() for line in Path("/etc/hosts").read_text().splitlines()]
    addresses = [entry[0] for entry in entries if host in entry[1:]]
    return bool(addresses) and all(ipaddress.ip_address(each).is_loopback for each in addresses)


def _free_ports(address):
    with socket.create_server((address, 0)) as one, socket.create_server((address, 0)) as other:
        return one.getsockname()[1], other.getsockname()[1]
