# shellcheck shell=bash
# The end of a script that defines `prepare` and `verify`. It runs the one that its argument names, or both.
build_and_verify() {
  if [ -z "${SESSIM:-}" ]; then
    cargo build --locked
    export SESSIM=$PWD/target/debug/sessim
  fi
  verify
}

case ${1:-both} in
  prepare) prepare ;;
  verify) build_and_verify ;;
  both) prepare; build_and_verify ;;
  *) echo "usage: $0 [prepare|verify]" >&2 && exit 2 ;;
esac
