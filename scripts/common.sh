# What the scripts share. Everything here writes to standard error, which leaves standard output to the job.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/build/venv

# install_packages WORD...: installs what is missing of the packages that scripts/packages lists after these words.
install_packages() {
  local wanted missing=() package sudo=()
  wanted=$(for word in "$@"; do sed -n "s/^$word //p" "$root/scripts/packages"; done)
  if ! command -v apt-get >/dev/null; then
    [ -d "$root/build/release" ] || echo "There is no apt here. Thalweg needs these, by their Debian names:" $wanted >&2
    return
  fi
  for package in $wanted; do
    [ "$(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null)" = installed ] || missing+=("$package")
  done
  [ ${#missing[@]} -gt 0 ] || return 0
  echo "Installing with apt-get: ${missing[*]}" >&2
  [ "$(id -u)" = 0 ] || sudo=(sudo)
  quietly "${sudo[@]}" apt-get update
  quietly "${sudo[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y --no-install-recommends "${missing[@]}"
}

# install_python_packages WORD: installs scripts/requirements/WORD.txt into build/venv, unless that is done.
install_python_packages() {
  local list=$root/scripts/requirements/$1.txt
  if cmp -s "$list" "$venv/$1.txt"; then return; fi
  echo "Installing with pip, into build/venv:" $(grep -v '^#' "$list") >&2
  [ -x "$venv/bin/pip" ] || quietly python3 -m venv "$venv"
  quietly "$venv/bin/pip" install --no-compile -r "$list"
  cp "$list" "$venv/$1.txt"
}

# Shows a command's output only if it fails.
quietly() {
  local log
  log=$("$@" 2>&1 </dev/null) || { echo "$log" >&2; return 1; }
}

# configure PRESET [OPTION...]
configure() {
  quietly cmake -S "$root" --preset "$@"
}

# build PRESET [TARGET...]: shows progress on a terminal.
build() {
  local command=(ninja -C "$root/build/$1" -j "$(nproc)" "${@:2}")
  if [ -t 2 ] && [ ! -e "$root/build/$1/thalweg" ]; then "${command[@]}" >&2 </dev/null; else quietly "${command[@]}"; fi
}
