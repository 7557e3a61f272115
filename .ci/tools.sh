# shellcheck shell=sh
# What the checks against outside tools share.

cache=${XDG_CACHE_HOME:-$HOME/.cache}/mqgateway
mkdir -p "$cache"

# need COMMAND PACKAGE installs the Debian package if the command is missing.
need() {
	command -v "$1" >/dev/null && return
	if [ "$(id -u)" != 0 ] || ! command -v apt-get >/dev/null; then
		echo "$0 needs $1 (in Debian's package $2)" >&2
		exit 1
	fi
	apt-get update -qq
	DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$2"
}
