#!/usr/bin/env bash
# Starts one wakegym server on each node of a Slurm job, and trains against them all from the first:
#
#   sbatch --nodes=4 --time=2:00:00 train.sbatch --env Cylinder-v0 --envs 256 --out runs/jets --resume
#
# The arguments are those of `wakegym train`. The flags that register files and simulators, and those for limits, go
# to the servers. Submit it from a directory that all nodes share. It needs openssl, and wakegym on the PATH or in
# WAKEGYM_BINARY. Two minutes before the time limit, the training saves a checkpoint and stops.
#
#SBATCH --job-name=wakegym
#SBATCH --nodes=2
#SBATCH --exclusive
#SBATCH --signal=B:TERM@120
set -euo pipefail

wakegym=${WAKEGYM_BINARY:-wakegym}
start_seconds=${WAKEGYM_START_SECONDS:-600}

fail() {
	echo "train.sbatch: $*" >&2
	exit 1
}

[ -n "${SLURM_JOB_NODELIST:-}" ] || fail "this is a batch script; submit it with sbatch"
serve_flags=() train_flags=()
while (($#)); do
	case $1 in
	--server* | --token-file* | --ca-file* | --allow-cleartext*) fail "${1%%=*} is for this script to set" ;;
	--max-failures*) train_flags+=("$1") ;;
	--flow=* | --encoder=* | --gym=* | --gym-*=* | --max-*=*) serve_flags+=("$1") ;;
	--flow | --encoder | --gym | --gym-* | --max-*)
		(($# > 1)) || fail "$1 needs a value"
		serve_flags+=("$1" "$2")
		shift
		;;
	*) train_flags+=("$1") ;;
	esac
	shift
done

# Each server listens only on the address by which Slurm knows its node.
mapfile -t nodes < <(scontrol show hostnames "$SLURM_JOB_NODELIST")
addresses=()
for node in "${nodes[@]}"; do
	name=$(sinfo --noheader --Node --nodes="$node" --format=%o | sed -n 1p)
	address=$(getent ahosts "${name:-$node}" | awk 'NR == 1 { print $1 }') || fail "cannot find the address of $node"
	addresses+=("$address")
done

servers=()
secrets=$(mktemp -d "$PWD/.wakegym-$SLURM_JOB_ID-XXXXXX") # which only this user can enter
clean_up() {
	rm -rf "$secrets"
	((${#servers[@]} == 0)) || kill "${servers[@]}" 2>/dev/null || true
	wait
}
trap clean_up EXIT
trap 'exit 143' TERM INT

# The token and the key are new for each job, and reach the servers as files.
names=$(printf ',IP:%s' "${addresses[@]}")
(
	umask 077
	openssl rand -hex 32 >"$secrets/token"
	openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 365 -subj /CN=wakegym \
		-addext "subjectAltName=${names#,}" -keyout "$secrets/key.pem" -out "$secrets/cert.pem" 2>"$secrets/openssl.log"
) || fail "cannot make a token and a certificate: $(cat "$secrets/openssl.log" 2>/dev/null)"

for i in "${!nodes[@]}"; do
	host=${addresses[i]}
	[[ $host != *:* ]] || host=[$host]
	srun --nodes=1 --ntasks=1 --nodelist="${nodes[i]}" --whole --overlap --cpu-bind=none --export=ALL --quiet \
		"$wakegym" serve --addr "$host:0" --log-level warn --token-file "$secrets/token" \
		--tls-cert "$secrets/cert.pem" --tls-key "$secrets/key.pem" ${serve_flags[@]+"${serve_flags[@]}"} \
		</dev/null >"$secrets/server-$i" &
	servers+=($!)
done

# A server prints its URL once it has read its files and takes connections.
urls=()
for i in "${!nodes[@]}"; do
	until grep -qs '^listening on ' "$secrets/server-$i"; do
		kill -0 "${servers[i]}" 2>/dev/null || fail "the server on ${nodes[i]} did not start"
		((SECONDS < start_seconds)) || fail "the server on ${nodes[i]} has not started in $start_seconds seconds"
		sleep 0.2
	done
	urls+=("$(sed -n 's/^listening on //p' "$secrets/server-$i")")
	echo "${nodes[i]} serves at ${urls[i]}" >&2
done

# From here on no secret is on disk, so even a job that is killed leaves none behind.
token=$(<"$secrets/token")
rm "$secrets/token" "$secrets/key.pem"
WAKEGYM_TOKEN=$token "$wakegym" train --server "$(IFS=, && echo "${urls[*]}")" --ca-file "$secrets/cert.pem" \
	${train_flags[@]+"${train_flags[@]}"} &
training=$!

# The servers have to outlive the training, whose last checkpoint needs their snapshots.
trap 'kill "$training" 2>/dev/null; wait "$training"; exit' TERM INT
wait "$training"
