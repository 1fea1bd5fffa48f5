// Package release checks what make release packs. The script beside it compares the public packages with each release's.
package release
