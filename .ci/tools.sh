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

# fetch_npm NAME VERSION unpacks one package into $ibm_modules, without its dependencies, and runs
# none of its code.
fetch_npm() {
	[ -d "$ibm_modules/$1" ] && return
	need npm npm
	mkdir -p "$ibm_modules"
	unpacked=$(mktemp -d "$cache/npm.XXXXXX")
	(cd "$unpacked" && npm pack --ignore-scripts --loglevel=error "$1@$2" >/dev/null && tar -xzf "$1-$2.tgz")
	mv "$unpacked/package" "$ibm_modules/$1"
	rm -r "$unpacked"
}

# fetch_ibmmq puts IBM's Node client, which has IBM's C headers too, in $ibm_modules/ibmmq.
fetch_ibmmq() {
	ibm_version=2.1.9
	ibm_modules=$cache/ibmmq-$ibm_version/node_modules
	fetch_npm ibmmq $ibm_version
	fetch_npm node-gyp-build 4.8.4 # which loads its prebuilt addon
}

# fetch_promtool puts promtool on the PATH. It unpacks Debian's package, since installing that
# would start a server.
fetch_promtool() {
	command -v promtool >/dev/null && return
	if [ ! -x "$cache/promtool/promtool" ]; then
		unpacked=$(mktemp -d)
		(cd "$unpacked" && { apt-get download -qq prometheus || { apt-get update -qq && apt-get download -qq prometheus; }; } &&
			dpkg-deb -x prometheus_*.deb .)
		install -D "$unpacked/usr/bin/promtool" "$cache/promtool/promtool"
		rm -r "$unpacked"
	fi
	PATH=$cache/promtool:$PATH
}
