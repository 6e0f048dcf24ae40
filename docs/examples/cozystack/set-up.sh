#!/bin/sh
# Makes the folder DIR, with the scenarios and a clone of Cozystack. The clone gets the tag
# v1.6.2-pr3887, which is v1.6.2 with https://github.com/cozystack/cozystack/pull/3887.
set -eu
target=${1:?usage: set-up.sh DIR [REPOSITORY]}
repository=${2:-https://github.com/cozystack/cozystack}

mkdir "$target"
cp "$(dirname "$0")"/*.yaml "$target"
git clone --quiet --no-checkout "$repository" "$target/cozystack"
cd "$target/cozystack"

# The user's own settings could ask for a signature, or run a hook.
export GIT_CONFIG_GLOBAL=/dev/null
git checkout --quiet v1.6.2
git -c user.name=example -c user.email=example@example.com \
    cherry-pick --mainline 1 adc9c568fd62a938c3c73127b9ff847d86dc0667
git tag v1.6.2-pr3887
