// Package chart checks the Helm chart and the plain manifest with helm, the built collector and Kubernetes' own API server.
// It needs helm, kubectl, etcd, kube-apiserver and kube-controller-manager. No node joins, so test/image runs the pods.
package chart
