#!/usr/bin/env bash
# Runs a command beside a private Slurm cluster of two nodes, which listens on
# loopback only and stops with the command. It installs Debian's packages if they
# are missing, and needs root. Its job arrays are small, so that a small suite needs several.
set -euo pipefail

if ! hash slurmctld slurmd sbatch munged 2>/dev/null; then
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge
fi
# The daemons bind the address of the host's name, so that name must be localhost.
if [ "$(hostname)" != localhost ]; then
	exec unshare --uts bash -c 'hostname localhost && exec "$@"' - "$0" "$@"
fi

state=$(mktemp -d)
chmod 755 "$state"
trap 'kill $(jobs -p) 2>/dev/null; wait; rm -rf "$state"' EXIT
export SLURM_CONF=$state/slurm.conf
echo CgroupPlugin=cgroup/v1 >"$state/cgroup.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=wakegym
SlurmctldHost=localhost(127.0.0.1)
SlurmctldPort=16817
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/%n
SlurmctldPidFile=$state/slurmctld.pid
SlurmdPidFile=$state/%n.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MaxArraySize=4
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16818 CPUs=$(nproc)
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=16819 CPUs=$(nproc)
PartitionName=main Nodes=node1,node2 Default=YES State=UP
CONF

await() {
	for _ in $(seq 120); do
		eval "$1" && return
		sleep 0.5
	done
	echo "Slurm did not start" >&2
	tail "$state"/*.log >&2
	exit 1
}
mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
	--pid-file "$state/munge.pid" --seed-file "$state/munge.seed" >"$state/munged.log" 2>&1 &
await '[ -S "$state/munge.socket" ]'
slurmctld -D >"$state/slurmctld.log" 2>&1 &
for node in node1 node2; do
	slurmd -D -N $node >"$state/$node.log" 2>&1 &
done
await '[ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]'
"$@"
