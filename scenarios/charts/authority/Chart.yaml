apiVersion: v2
name: authority
description: A certificate authority in a Secret, which the chart `solo` needs first
version: 1.0.0
