#!/bin/sh
# Makes the folder DIR, with the scenario and a chart repository whose second release has a bug.
set -eu
target=${1:?usage: set-up.sh DIR}
example=$(dirname "$0")

mkdir "$target" "$target/repository"
cp "$example/scenario.yaml" "$target"
cp -R "$example/../../../scenarios/charts" "$target/repository"
cd "$target/repository"

release() {
    git add .
    git -c user.name=example -c user.email=example@example.com commit --quiet --message "$2"
    git tag "$1"
}

# The user's own settings could ask for a signature, or run a hook.
export GIT_CONFIG_GLOBAL=/dev/null
git init --quiet --initial-branch=main
release v1.0.0 "Add the charts"
sed -i 's/^tokenGroup: .*/tokenGroup: system:bootstrappers:workers/' charts/solo/values.yaml
release v1.1.0 "Rename the token's group, and forget its bindings"
