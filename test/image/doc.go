// Package image builds the Dockerfile with Buildah, and runs the image alone, as the manifest's pod and as the chart's.
// It needs Linux, root, buildah, ip, unshare and helm.
//
// Nothing is pulled: this machine's Go stands in for the golang image. The containers have Buildah's chroot isolation, which
// gives them the image's files, user and environment without a container runtime, and so without cgroups.
package image
