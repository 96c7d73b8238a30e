#!/bin/sh
# start.sh DATA_FOLDER redis-server OPTION...
# Gives Compose's Redis the care that `eigenlink serve` gives its own: see docs/running/operations.md.
set -eu
cd "$1"
shift

refuse() {
    echo "Redis's data is damaged ($1): see \"Damaged files\" in docs/running/operations.md" >&2
    exit 1
}

# Redis would take a missing manifest for a new store, and a short file for a torn last write.
if [ ! -s appendonlydir/appendonly.aof.manifest ] &&
    [ -n "$(find . -path './appendonlydir/*' -size +200c)" ]; then
    refuse "its manifest is gone"
fi
if [ -f redis.lengths ]; then
    while read -r length file; do
        if [ -f "$file" ] && [ "$(wc -c <"$file")" -lt $((length - 4096)) ]; then
            refuse "$file is cut short"
        fi
    done <redis.lengths
fi
while sleep 1 && kill -0 $$; do
    wc -c appendonlydir/appendonly.aof.[0-9]* >redis.lengths.new && mv redis.lengths.new redis.lengths
done >/dev/null 2>&1 &

# A killed rewrite leaves these, and no purge of erased users would reach them.
rm -f temp-*.aof temp-*.rdb

# At most 2 GB, and half of what the container may use, as a rewrite can double Redis's memory.
maxmemory=2147483648
for limit in $(awk '/^MemTotal/ { print $2 "000" }' /proc/meminfo) \
    $(grep -shx '[0-9]*' /sys/fs/cgroup/memory.max /sys/fs/cgroup/memory/memory.limit_in_bytes); do
    if [ $((limit / 2)) -lt "$maxmemory" ]; then maxmemory=$((limit / 2)); fi
done
exec "$@" --maxmemory "${EIGENLINK_REDIS_MAXMEMORY:-$maxmemory}"
