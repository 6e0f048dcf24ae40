apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: workerpools.muster.test
spec:
  group: muster.test
  scope: Namespaced
  names: {kind: WorkerPool, plural: workerpools}
  versions:
    - name: v1
      served: true
      storage: true
      subresources:
        status: {}
        scale: {specReplicasPath: .spec.replicas, statusReplicasPath: .status.replicas}
      additionalPrinterColumns:
        - {name: Desired, type: integer, jsonPath: .spec.replicas}
        - {name: Ready, type: integer, jsonPath: .status.readyReplicas}
      schema:
        openAPIV3Schema:
          type: object
          required: [spec]
          properties:
            spec:
              type: object
              required: [tenant]
              properties:
                tenant: {type: string, description: The release whose control plane the workers join.}
                replicas: {type: integer, minimum: 0, maximum: 100, default: 0}
                tokenRevision: {type: string, description: A change replaces every machine.}
                healthCheck:
                  type: object
                  required: [startupTimeout, maxUnhealthy]
                  properties:
                    startupTimeout: {type: string, pattern: "^([0-9]{1,4}(ms|s|m|h)){1,3}$"}
                    maxUnhealthy: {type: string, pattern: "^[0-9]{1,3}%?$"}
                scaler:
                  type: object
                  required: [maxReplicas, provisionTimeout]
                  properties:
                    maxReplicas: {type: integer, minimum: 1, maximum: 100}
                    provisionTimeout: {type: string, pattern: "^([0-9]{1,4}(ms|s|m|h)){1,3}$"}
            status:
              type: object
              # Without a status, Helm would take a new pool for a ready one and stop waiting.
              default: {observedGeneration: -1}
              properties:
                observedGeneration: {type: integer}
                replicas: {type: integer}
                readyReplicas: {type: integer}
                overdueReplicas: {type: integer, description: Without a Node past the startup timeout.}
                replacedMachines: {type: integer}
                scalerBackoff:
                  type: object
                  properties:
                    reason: {type: string}
                    pendingPods: {type: integer}
                    scans: {type: integer, description: How often it has passed those pods over.}
                conditions:
                  type: array
                  items:
                    type: object
                    properties:
                      type: {type: string}
                      status: {type: string}
                      reason: {type: string}
                      message: {type: string}
