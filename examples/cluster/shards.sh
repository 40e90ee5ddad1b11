# What with-slurm and with-parallel have in common.
# shellcheck shell=bash
export DREC=${DREC:-drec}

take_arguments() {
  if (($# < 3)) || [[ ! $1 =~ ^[1-9][0-9]*$ ]]; then
    echo "usage: $0 N DIR hunt|explore|triage|compare [ARG...]" >&2
    exit 2
  fi
  count=$1 folder=$2
  mkdir -p -- "$folder"
}

# The merge then names them.
report_failed_shards() {
  echo "$0: some shards failed; see $folder/shard.*.out" >&2
}

merge_shards() {
  local shard shards=() options
  for ((shard = 1; shard <= count; shard++)); do shards+=("$folder/shard.$shard"); done
  read -ra options <<<"${MERGE_OPTIONS:-}"
  "$DREC" merge "${options[@]}" -o "$folder/merged" -- "${shards[@]}"
}
