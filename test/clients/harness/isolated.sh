#!/bin/sh
# isolated.sh STAGE MODULES CLIENTS COMMAND...
# Runs COMMAND in STAGE with loopback as its only network, an empty environment, and not as root. The two folders are
# mounted into STAGE, since root's own may be closed to another user.
set -eu
if [ -z "${IS_ISOLATED:-}" ]; then
  if [ "$(id -u)" = 0 ]; then as_user=""; else as_user="--map-current-user --keep-caps"; fi
  IS_ISOLATED=1 exec unshare --net --mount $as_user sh "$0" "$@"
fi

cd "$1"
ip link set lo up
mount --bind "$2" node_modules
mount --bind "$3" clients
shift 3
if [ "$(id -u)" = 0 ]; then drop="--reuid=65534 --regid=65534 --clear-groups"; else drop="--ambient-caps=-all"; fi
exec setpriv $drop --inh-caps=-all env -i PATH="$(dirname "$(command -v node)"):/usr/bin:/bin" HOME="$PWD/work" NO_COLOR=1 "$@"
