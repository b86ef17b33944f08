#!/usr/bin/env bash
# Run a command beside a one-node Slurm on loopback, which stops when the command ends.
# Needs Debian's slurmctld, slurmd, slurm-client and munge, and root.
#
#   scripts/slurm.sh timbrel study --workflow-profile slurm --slurm-status-command squeue
set -euo pipefail

state=$(mktemp -d)
daemons=()
trap 'kill "${daemons[@]}" 2>/dev/null; wait; rm -rf "$state"' EXIT
chmod 755 "$state"
node=$(hostname --short)

export SLURM_CONF="$state/slurm.conf"
cat >"$SLURM_CONF" <<CONF
ClusterName=timbrel
SlurmctldHost=$node(127.0.0.1)
SlurmctldPort=16817
SlurmdPort=16818
CommunicationParameters=NoInAddrAny,NoCtldInAddrAny
SlurmUser=root
AuthInfo=socket=$state/munge.socket
StateSaveLocation=$state/controller
SlurmdSpoolDir=$state/node
SlurmctldPidFile=$state/controller.pid
SlurmdPidFile=$state/node.pid
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SelectType=select/cons_tres
SelectTypeParameters=CR_Core_Memory
SchedulerParameters=batch_sched_delay=0,sched_interval=1
MinJobAge=3600
$(slurmd -C | head -n 1) NodeAddr=127.0.0.1
PartitionName=main Nodes=ALL Default=YES State=UP
CONF

# Snakemake's plugin drops SLURM_CONF before it calls srun.
mkdir "$state/bin"
printf '#!/bin/sh\nSLURM_CONF=%s exec %s "$@"\n' "$SLURM_CONF" "$(command -v srun)" >"$state/bin/srun"
chmod +x "$state/bin/srun"
PATH="$state/bin:$PATH"

mungekey --create --keyfile "$state/munge.key"
munged --foreground --force --key-file "$state/munge.key" --socket "$state/munge.socket" \
    --pid-file "$state/munge.pid" --seed-file "$state/munge.seed" 2>"$state/munge.log" &
daemons+=($!)
for _ in $(seq 50); do [ -S "$state/munge.socket" ] || sleep 0.1; done
slurmctld -D 2>"$state/controller.log" &
daemons+=($!)
slurmd -D 2>"$state/node.log" &
daemons+=($!)

for _ in $(seq 30); do
    if [ "$(sinfo --noheader --format %T 2>/dev/null)" = idle ]; then
        "$@"
        exit
    fi
    sleep 1
done
echo "Slurm did not start:" >&2
tail "$state"/*.log >&2
exit 1
