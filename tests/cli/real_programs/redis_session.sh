#!/usr/bin/env bash
# Starts a Redis server on a free loopback port, talks to it, has it fork to save, and stops it.
set -euo pipefail

port=$(perl -MIO::Socket::INET -e \
  'print IO::Socket::INET->new(LocalAddr => "127.0.0.1", Listen => 1)->sockport')
redis-server --bind 127.0.0.1 --port "$port" --dir . --save '' --hz 100 --logfile server.log &
server=$!
trap 'kill "$server"' EXIT

# Another program may have taken the port meanwhile, so no client starts before this server listens.
until grep -qs 'Ready to accept connections' server.log; do
  kill -0 "$server"
  sleep 0.05
done

client() { redis-cli -h 127.0.0.1 -p "$port" "$@"; }
client -r 200 incr counter | tail -n 1
printf '%s\n' 'sadd letters a b c d e f' 'spop letters 3' time bgsave | client
until grep -q 'Background saving terminated with success' server.log; do sleep 0.05; done
trap - EXIT
client shutdown nosave
wait "$server"
echo "saved $(wc -c <dump.rdb) bytes"
