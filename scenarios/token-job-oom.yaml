# yaml-language-server: $schema=schema.json
name: token-job-oom
about: The token Job is killed at its memory limit, under a release that is green.
source: https://github.com/cozystack/cozystack/issues/3519
tags: [incident, slow]
steps:
  - helm: {values: {token: {revision: 2, memoryLimit: 10Mi}}, wait: hookOnly}
  - start: workers
  - expect: {stuck: authenticated, cause: token-job-oom, shows: exit code 137, within: 2m}
  - helm: {values: {token: {memoryLimit: 512Mi}}, wait: hookOnly}
  - expect: {reach: registered, within: 90s}
