apiVersion: v2
name: solo
description: A hosted control plane in one StatefulSet, with an etcd of its own and no scheduler
version: 1.0.0
