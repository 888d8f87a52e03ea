# shellcheck shell=bash
# Functions that install a tool once, outside the checkout, and put it on PATH.
# They need micromamba, npm and, for Debian's packages, root.

tools=${DATAMIRROR_CI_TOOLS:-${XDG_CACHE_HOME:-$HOME/.cache}/datamirror-ci}

# from_conda PACKAGE=VERSION PROGRAM
from_conda() {
	local prefix=$tools/${1/=/-}
	if [[ ! -x $prefix/only/$2 ]]; then
		rm -rf "$prefix"
		micromamba create --yes --quiet --prefix "$prefix" --channel conda-forge "$1"
		# Keep the programs of its dependencies off PATH.
		mkdir "$prefix/only"
		ln -s "../bin/$2" "$prefix/only/$2"
	fi
	PATH=$prefix/only:$PATH
}

# from_npm PACKAGE@VERSION PROGRAM
from_npm() {
	local prefix=$tools/${1/@/-}
	if [[ ! -x $prefix/node_modules/.bin/$2 ]]; then
		npm install --prefix "$prefix" --no-audit --no-fund --loglevel=error "$1"
	fi
	PATH=$PATH:$prefix/node_modules/.bin
}

# from_debian PACKAGE FILE, where FILE is a pattern for a file that it installs.
from_debian() {
	if ! compgen -G "$2" >/dev/null; then
		apt-get update -qq
		DEBIAN_FRONTEND=noninteractive apt-get install -qq --no-install-recommends "$1"
	fi
}
