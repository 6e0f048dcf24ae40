# yaml-language-server: $schema=schema.json
# For completion in an editor, run `muster schema > schema.json` beside this file.
#
# What a lab looks like, what happens to it, and what should follow.
# `muster check FILE` prints it with every default, and `muster list` names more to learn from.
name: NAME
about: A worker cannot join while its bootstrap token is missing, and joins once it is back.
# source: https://example.com/issues/1   # the report that this reproduces
# tags: [mine]                           # for `muster run DIR --tag mine`

# The steps begin with a management cluster and a healthy tenant that has no workers yet.
# from: tenant                           # or management, or nothing
# controlPlanes: {count: 1, memory: 4GiB, disk: 10GiB}
workers: {count: 1, memory: 2GiB, disk: 10GiB}

steps:
  # Break one thing.
  - inject: {fault: bootstrap-token-missing}
  - start: workers
  # Say where the worker stops, and why. `within` counts from the end of the step before.
  - expect: {stuck: authenticated, cause: bootstrap-token-missing, within: 90s}
  # Undo the fault, to show that it was the cause.
  - heal: all
  - expect: {reach: registered, within: 90s}
