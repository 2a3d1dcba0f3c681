# shellcheck shell=bash
# The end of a script that defines `prepare` and `verify`. It runs the one that its argument names, or both.
case ${1:-both} in prepare | verify | both) ;; *) echo "usage: $0 [prepare|verify]" >&2 && exit 2 ;; esac

[ "${1:-}" = verify ] || prepare
if [ "${1:-}" != prepare ]; then
  if [ -z "${SESSIM:-}" ]; then
    cargo build --locked
    export SESSIM=$PWD/target/debug/sessim
  fi
  verify
fi
