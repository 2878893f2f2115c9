#!/usr/bin/env bash
# Run a command while a Slurm is up on loopback: two nodes, each with a GPU in name only.
# Needs root, and: apt-get install slurm-wlm munge
set -euo pipefail
state=$(mktemp -d)
chmod 755 "$state"
export SLURM_CONF=$state/slurm.conf
stop() {
  scancel --user root 2>/dev/null || true
  # shellcheck disable=SC2046
  kill $(jobs -p) 2>/dev/null || true
  wait
  rm -rf "$state"
}
trap stop EXIT

node=$(hostname -s)
mkdir "$state"/{controller,one,two}
mknod "$state/gpu0" c 1 3
echo "NodeName=one,two Name=gpu File=$state/gpu0" >"$state/gres.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=test
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
GresTypes=gpu
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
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
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
ReturnToService=2
NodeName=DEFAULT CPUs=2 RealMemory=64000 Gres=gpu:1
NodeName=one NodeHostname=$node NodeAddr=127.0.0.1 Port=16818
NodeName=two NodeHostname=$node NodeAddr=127.0.0.1 Port=16819
PartitionName=main Nodes=one,two Default=YES MaxTime=INFINITE State=UP
CONF

# Snakemake's plugin clears SLURM_* variables, and a real site has its configuration in /etc.
mkdir "$state/bin"
for name in sbatch scancel scontrol sinfo squeue srun; do
  printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v $name)" >"$state/bin/$name"
  chmod +x "$state/bin/$name"
done
PATH=$state/bin:$PATH

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
  --pid-file "$state/munged.pid" --seed-file "$state/munged.seed" >"$state/munged.log" 2>&1 &
until [ -S "$state/munge.socket" ]; do sleep 0.1; done
slurmctld -D >"$state/slurmctld.log" 2>&1 &
for name in one two; do
  slurmd -D -N $name >"$state/$name.log" 2>&1 &
done
for _ in $(seq 60); do
  if [ "$(sinfo --noheader --format %t 2>/dev/null)" = idle ]; then
    "$@"
    exit
  fi
  sleep 1
done
tail -n 20 "$state"/*.log >&2
exit 1
