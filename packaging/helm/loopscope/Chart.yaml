apiVersion: v2
name: loopscope
description: Watches every Node.js event loop of each node, and serves their metrics and profiles
type: application
version: 0.1.0
appVersion: 0.1.0
