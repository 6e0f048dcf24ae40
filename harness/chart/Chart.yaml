apiVersion: v2
name: tenant
description: A hosted Kubernetes control plane in Kamaji's shape, with a pool of workers
version: 0.1.0
