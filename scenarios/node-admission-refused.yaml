# yaml-language-server: $schema=schema.json
name: node-admission-refused
about: A policy admits only Nodes with a label that the worker lacks.
tags: [field, slow]
steps:
  - apply:
      manifest:
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicy
        metadata: {name: racks}
        spec:
          matchConstraints:
            resourceRules: [{apiGroups: [""], apiVersions: [v1], operations: [CREATE], resources: [nodes]}]
          validations: [{expression: "'rack' in object.metadata.labels", message: every Node needs a rack}]
  - apply:
      manifest:
        apiVersion: admissionregistration.k8s.io/v1
        kind: ValidatingAdmissionPolicyBinding
        metadata: {name: racks}
        spec: {policyName: racks, validationActions: [Deny]}
  - start: workers
  - expect: {stuck: registered, cause: admission-refused, shows: every Node needs a rack, within: 90s}
  - delete: {apiVersion: admissionregistration.k8s.io/v1, kind: ValidatingAdmissionPolicyBinding, name: racks}
  - expect: {reach: registered, within: 60s}
